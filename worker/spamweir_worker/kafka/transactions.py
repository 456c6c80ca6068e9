"""Opens transactional writers, and repeats the end of transactions whose markers may be lost.

Kafka 4.3.0 to 4.4.0 writes no marker to a partition that has no leader when a transaction ends
(KAFKA-20734). Its records and offsets stay pending until that producer's next marker arrives.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from kafka.admin import TransactionState

from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.failures import explaining_denial
from spamweir_worker.kafka.writer import Writer

COMMITTED = (TransactionState.PREPARE_COMMIT, TransactionState.COMPLETE_COMMIT)
MAX_JITTER_SECONDS = 5
"""A random wait. If two replicas initialise an id at once, one aborts the other's commit."""


@dataclass(frozen=True)
class Transactions:
    """The transactions that commit one group's offsets together with its outputs."""

    cluster: Cluster
    admin: Admin
    group: str
    outputs: Sequence[Topic]
    timeout_ms: int

    @contextmanager
    def writer(self, transactional_id: str | None) -> Iterator[Writer]:
        """Yield a writer that has first repeated the commit or abort of the id's last transaction.

        With no id, the writer uses no transactions.
        """
        last = self.admin.transaction_state(transactional_id) if transactional_id else None
        if last in COMMITTED:
            # Initialising the id erases the record of its commit, so first make sure that the
            # group's coordinator can take the repeated commit.
            self.admin.await_coordinator(self.group)
            with self._open(transactional_id) as writer:
                with explaining_denial(
                    "Write", "Topic", ", ".join(each.name for each in self.outputs)
                ):
                    writer.mark(self.group, self.outputs, commit=True)
                yield writer
        else:
            with self._open(transactional_id) as writer:
                if last is not None:
                    # An abort marker on the outputs could abort an earlier commit's records.
                    writer.mark(self.group, outputs=[], commit=False)
                yield writer

    def end_again(self, prefix: str, sleep: Callable[[float], bool]) -> None:
        """Repeat the last commit or abort of each idle id with this prefix.

        A live replica that owns such an id is fenced, and reconnects. `sleep` waits for some
        seconds, and returns False if the worker is stopping.
        """
        sleep(random.uniform(0, MAX_JITTER_SECONDS))
        for transactional_id in self.admin.idle_transactional_ids(prefix):
            if not sleep(0):
                return
            with self.writer(transactional_id):
                pass

    def _open(self, transactional_id: str | None) -> Writer:
        return Writer(self.cluster, transactional_id, transaction_timeout_ms=self.timeout_ms)
