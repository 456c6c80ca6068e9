"""Writing records, and committing them together with the offsets of their input."""

from collections.abc import Iterable
from typing import Any, Self

from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.clients import batch_producer, init_transactions
from spamweir_worker.kafka.codec.batches import HEADER
from spamweir_worker.kafka.codec.packing import pack
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.failures import explaining_denial
from spamweir_worker.kafka.group import GroupReader
from spamweir_worker.kafka.private_api import producer as private_producer
from spamweir_worker.kafka.topic_limits import codec_for

MAX_BATCH_BYTES = 1 << 20

CONFIG = {
    "max_request_size": 8 << 20,
    # A transaction that follows another at once is told to retry, and sleeps this long first.
    "retry_backoff_ms": 2,
}


class Writer:
    """A producer of record batches. After any error, discard it and make a new one.

    With a transactional id, readers see nothing before `commit`. A new writer with the same id
    aborts what the old one left open, and fences it.
    """

    def __init__(self, cluster: Cluster, transactional_id: str | None = None, **config: Any):
        self._producer = batch_producer(
            cluster, transactional_id=transactional_id, **(CONFIG | config)
        )
        self._max_batch_bytes = min(MAX_BATCH_BYTES, self._producer.config["max_request_size"])
        self._timeout = cluster.connection.request_seconds
        self._is_transactional = transactional_id is not None
        self._in_transaction = False
        self._deliveries: list[tuple[str, private_producer.Delivery]] = []
        try:
            if transactional_id:
                init_transactions(self._producer, f"{cluster.group}.*")
        except BaseException:
            private_producer.abandon(self._producer)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        private_producer.abandon(self._producer)

    def write(self, topic: Topic, records: Records) -> None:
        """Start sending records, which must be `within_size_limit`. It does not wait for acks.

        Partition numbers wrap round the topic's count.
        """
        if not len(records):
            return
        self._producer.partitions_for(topic.name)  # The sender needs the topic's leaders.
        self._begin()
        limit = min(topic.max_batch_bytes, self._max_batch_bytes)
        for packed in pack(records, topic.partition_count, limit):
            codec = codec_for(
                topic, is_large=HEADER.size + len(packed.body) > topic.max_batch_bytes
            )
            with explaining_denial("Write", "Topic", topic.name):
                delivery = private_producer.Delivery(self._producer, topic.name, packed, codec)
            self._deliveries.append((topic.name, delivery))
        private_producer.send_now(self._producer)

    def flush(self) -> dict[str, int]:
        """Wait for every write. Returns the offset after the last record written to each topic."""
        deliveries, self._deliveries = self._deliveries, []
        ends = {}
        for topic, delivery in deliveries:
            with explaining_denial("Write", "Topic", topic):
                ends[topic] = delivery.wait(self._timeout)
        return ends

    def commit(self, reader: GroupReader | None = None) -> dict[str, int]:
        """Flush, then commit the reader's offsets. Returns what `flush` does."""
        ends = self.flush()  # The client would commit a transaction that has lost a batch.
        if reader:
            self._commit_offsets(reader)
        if self._in_transaction:
            self._end(commit=True)
        if reader:
            reader.report_gaps()
        return ends

    def mark(self, group: str, outputs: Iterable[Topic], *, commit: bool) -> None:
        """End an empty transaction on the group's offsets and on every partition of `outputs`."""
        self._begin()
        private_producer.add_offsets(self._producer, {}, group, self._timeout)
        for partition in (each for topic in outputs for each in topic.partitions):
            private_producer.add_partition(self._producer, partition)
        self._end(commit=commit)

    def _commit_offsets(self, reader: GroupReader) -> None:
        """Add the reader's offsets to the transaction, or with none commit them at once."""
        if not (offsets := reader.take_offsets()):
            return
        if self._is_transactional:
            self._begin()
            private_producer.add_offsets(self._producer, offsets, reader.member, self._timeout)
        else:
            reader.commit(offsets)

    def _begin(self) -> None:
        if self._is_transactional and not self._in_transaction:
            self._producer.begin_transaction()
            self._in_transaction = True

    def _end(self, *, commit: bool) -> None:
        private_producer.end_transaction(self._producer, self._timeout, commit=commit)
        self._in_transaction = False
