"""Writing records, and committing them together with the offsets of their input."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from kafka import TopicPartition
from kafka.errors import KafkaError

from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.clients import batch_producer, init_transactions
from spamweir_worker.kafka.codec.batches import HEADER
from spamweir_worker.kafka.codec.packing import pack
from spamweir_worker.kafka.codec.records import Records, now_ms
from spamweir_worker.kafka.failures import FatalError, explaining_denial
from spamweir_worker.kafka.group import GroupReader
from spamweir_worker.kafka.private_api import producer as private_producer
from spamweir_worker.kafka.refusals import BrokerRefusals, SentBatch, refusals_of
from spamweir_worker.kafka.topic_limits import (
    compress_large,
    safe_batch_bytes,
    usual_codec,
    were_refused,
)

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
        self._refusals: dict[str, BrokerRefusals] = {}
        private_producer.watch_answers(self._producer)
        try:
            if transactional_id:
                init_transactions(self._producer, f"{cluster.group}.*")
        except BaseException:
            private_producer.abandon(self._producer)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        private_producer.abandon(self._producer)
        if isinstance(error, KafkaError):
            for refusals in self._refusals.values():
                refusals.raise_if_clock_refused()

    def write(self, topic: Topic, records: Records) -> None:
        """Start sending records, which must be `within_size_limit`. It does not wait for acks.

        Partition numbers wrap round the topic's count. Raises FatalError for records that
        `were_refused`: a caller that has somewhere else to put them must leave them out.
        """
        self._refusals[topic.name] = refusals = refusals_of(topic)
        if not len(records):
            return
        if were_refused(topic, records).any():
            raise FatalError(
                f"Topic {topic.name} refuses a record that can go nowhere else "
                f"({refusals.last_error}): check the topic's settings and the broker's limits, "
                "or choose another --compression-type"
            )
        if is_fresh := refusals.needs_fresh_timestamps:
            records = replace(records, timestamps=np.full(len(records), now_ms()))
        self._producer.partitions_for(topic.name)  # The sender needs the topic's leaders.
        self._begin()
        safe_bytes = safe_batch_bytes(topic)
        for packed in pack(records, topic.partition_count, min(safe_bytes, self._max_batch_bytes)):
            size, rows = HEADER.size + len(packed.body), packed.rows
            codec = usual_codec(topic)
            if size > safe_bytes:
                codec, body = compress_large(topic, packed.body)
                packed = packed._replace(body=body, is_compressed=True)
            origins = records.topic, records.partitions[rows], records.offsets[rows]
            sent = SentBatch(size, *origins, is_fresh)
            with explaining_denial("Write", "Topic", topic.name):
                delivery = private_producer.Delivery(
                    self._producer, topic.name, packed, codec, partial(refusals.learn, sent)
                )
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
        offsets = self._commit_offsets(reader) if reader else {}
        if self._in_transaction:
            self._end(commit=True)
        if reader:
            reader.report_gaps()
        for refusals in self._refusals.values():
            refusals.forget_before(offsets)
        return ends

    def mark(self, group: str, outputs: Iterable[Topic], *, commit: bool) -> None:
        """End an empty transaction on the group's offsets and on every partition of `outputs`."""
        self._begin()
        private_producer.add_offsets(self._producer, {}, group, self._timeout)
        for partition in (each for topic in outputs for each in topic.partitions):
            private_producer.add_partition(self._producer, partition)
        self._end(commit=commit)

    def _commit_offsets(self, reader: GroupReader) -> dict[TopicPartition, int]:
        """Add the reader's offsets to the transaction, or with none commit them at once."""
        if not (offsets := reader.take_offsets()):
            return {}
        if self._is_transactional:
            self._begin()
            private_producer.add_offsets(self._producer, offsets, reader.member, self._timeout)
        else:
            reader.commit(offsets)
        return {partition: each.offset for partition, each in offsets.items()}

    def _begin(self) -> None:
        if self._is_transactional and not self._in_transaction:
            self._producer.begin_transaction()
            self._in_transaction = True

    def _end(self, *, commit: bool) -> None:
        private_producer.end_transaction(self._producer, self._timeout, commit=commit)
        self._in_transaction = False
