"""Reading partitions from chosen offsets, outside any group."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.clients import batch_consumer
from spamweir_worker.kafka.codec.batches import MAX_RESPONSE_BYTES
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.unpacking import unpack

POLL_SECONDS = 1


class Cursor:
    """Reads committed records of one topic."""

    def __init__(self, cluster: Cluster, topic: str, **config: Any) -> None:
        defaults = {
            "auto_offset_reset": "earliest",
            "receive_message_max_bytes": MAX_RESPONSE_BYTES,
            "max_poll_records": 1 << 30,
            "fetch_max_wait_ms": POLL_SECONDS * 1000,
        }
        self._consumer = batch_consumer(cluster, **(defaults | config))
        self._topic = topic
        self._request_seconds = cluster.connection.request_seconds
        self.positions: dict[int, int] = {}
        """For each partition, the offset after what has been handed out."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close(autocommit=False)

    def seek(self, offsets: Mapping[int, int]) -> None:
        """Read only these partitions. An offset that has been deleted resets to the earliest."""
        self.positions = dict(offsets)
        self._consumer.assign([TopicPartition(self._topic, index) for index in offsets])
        for index, offset in offsets.items():
            self._consumer.seek(TopicPartition(self._topic, index), offset)

    def poll(self) -> Iterator[Records]:
        """Wait up to a second for records."""
        fetched = self._consumer.poll(timeout_ms=POLL_SECONDS * 1000)
        batches = (batch for batches in fetched.values() for batch in batches)
        for records, next_offsets in unpack(self._topic, batches):
            self.positions.update(next_offsets)
            if len(records):
                yield records

    def between(self, partition: int, start: int, end: int) -> Iterator[Records]:
        """The records from `start` up to `end`, which must not be past the partition's end."""
        key = TopicPartition(self._topic, partition)
        self.seek({partition: max(start, self._consumer.beginning_offsets([key])[key])})
        last_progress = time.monotonic()
        while (position := self.positions[partition]) < end:
            for records in self.poll():
                if records.offsets[0] < end:
                    yield records[records.offsets < end]
                if self.positions[partition] >= end:  # The rest of the batch may be huge.
                    return
            if self.positions[partition] != position:
                last_progress = time.monotonic()
            elif time.monotonic() - last_progress > self._request_seconds:
                raise KafkaTimeoutError(f"nothing came from {self._topic} at offset {position}")

    def offsets_at(self, partitions: Iterable[int], timestamp: int) -> list[tuple[int, int | None]]:
        """Each partition with its first offset from a time on, or None if all are older."""
        wanted = {TopicPartition(self._topic, index): max(timestamp, 0) for index in partitions}
        found = self._consumer.offsets_for_times(wanted)
        return [(key.partition, first and first.offset) for key, first in found.items()]
