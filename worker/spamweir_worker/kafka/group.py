"""Reading a share of some topics as a member of a consumer group."""

import gc
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from kafka import TopicPartition
from kafka.errors import (
    CommitFailedError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)
from kafka.structs import MemberState, OffsetAndMetadata

from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.clients import batch_consumer
from spamweir_worker.kafka.codec.batches import MAX_RESPONSE_BYTES, Batch
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.unpacking import unpack
from spamweir_worker.kafka.failures import RetriableError
from spamweir_worker.kafka.private_api import consumer as private_consumer

log = logging.getLogger(__name__)

POLL_SECONDS = 1
FIRST_FETCH_MS = 100
"""The wait of a first fetch. It is short, since readiness needs an answer from every partition."""
MAX_DRAIN_SECONDS = 0.5
HUGE_BATCH_BYTES = 8 << 20
"""Past this, memory comes before speed: the client holds a response three times over."""
PROBE_SECONDS = 5
STUCK_SECONDS = 30
SAME_TOPIC_SECONDS = 0.5
"""The least time between checks for a deleted topic: too short to delete, recreate and fill one."""
NO_RECORDS = f"Records are waiting, but Kafka has sent none in {STUCK_SECONDS} seconds"
NO_OFFSETS = "Kafka withholds the group's offsets, as it does while a transaction hangs on them"

CONFIG = {
    "auto_offset_reset": "none",  # A reset is handled here, where it can be counted.
    "session_timeout_ms": 10_000,
    "heartbeat_interval_ms": 1000,
    "max_poll_interval_ms": 120_000,
    "max_poll_records": 1 << 30,
    "receive_message_max_bytes": MAX_RESPONSE_BYTES,
    "fetch_max_wait_ms": POLL_SECONDS * 1000,
    # A session leaves quiet partitions out, so their lag would stay unknown after a rebalance.
    "enable_incremental_fetch_sessions": False,
}


class WithheldOffsetsError(RetriableError):
    """The group's offsets have been pending for longer than a scorer's transaction may last."""


class GroupReader:
    """Hands out records and remembers how far it has got, for a `Writer` to commit.

    Partitions change hands only inside `poll`, so commit what was read before the next one.
    """

    def __init__(
        self,
        cluster: Cluster,
        admin: Admin,
        group: str,
        topics: Sequence[Topic],
        on_gap: Callable[[str, int], None],
        offset_metadata: Callable[[], str] = str,
        **config: Any,
    ) -> None:
        self._consumer = batch_consumer(cluster, group_id=group, **(CONFIG | config))
        private_consumer.prefetch_only_on_request(self._consumer)
        names = [topic.name for topic in topics]
        self._consumer.subscribe(names, listener=private_consumer.ResetOnRebalance(self._consumer))
        self._on_gap, self._offset_metadata = on_gap, offset_metadata
        self._admin, self._topics = admin, topics
        self._uncommitted: dict[TopicPartition, int] = {}
        self._first_offsets: dict[TopicPartition, int] = {}
        self._uncommitted_gaps: Counter[str] = Counter()
        self._connection = cluster.connection
        self._is_unpacking = False
        self._last_answer = self._last_caught_up = self._last_check = time.monotonic()
        self.member = self._consumer.group_metadata()
        """The reader's member id and generation at the last poll. A stale one cannot commit."""
        self.has_rebalanced = False
        """Whether the last poll rebalanced, and so went back to the committed offsets."""
        self.slices: Iterator[Records] = iter(())
        """What the last poll fetched. Taking a slice makes its offsets ready to commit."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close(autocommit=False, timeout_ms=2000)

    @property
    def joined(self) -> bool:
        return bool(self.member.state is MemberState.STABLE)

    @property
    def not_ready_reason(self) -> str | None:
        """None once the reader has joined its group and every partition has answered a fetch.

        Read it after a commit, so that a ready replica has shown that it can both read and write.
        """
        if not self.joined:
            return "joining the group"
        return "waiting for a first fetch" if self.lag() is None else None

    @property
    def partitions(self) -> set[TopicPartition]:
        return set(self._consumer.assignment())

    def lag(self, topic: str | None = None) -> int | None:
        """Offsets not yet fetched, or None until the broker has said where the partitions end."""
        total = 0
        for partition in self.partitions:
            if topic in (None, partition.topic):
                end = self._consumer.highwater(partition)
                position = private_consumer.position(self._consumer, partition)
                if end is None or position is None:
                    return None
                total += max(end - position, 0)
        return total

    def has_read(self, topic: str) -> bool:
        """Whether all that the topic held at the last fetch has been handed out."""
        return not self._is_unpacking and self.lag(topic) == 0

    def poll(self, max_bytes: int) -> None:
        """Wait up to a second for `slices`. Raises if the broker cannot be reached."""
        wait_ms = FIRST_FETCH_MS if self.not_ready_reason else POLL_SECONDS * 1000
        private_consumer.limit_fetches(
            self._consumer, fetch_max_bytes=max_bytes, fetch_max_wait_ms=wait_ms
        )
        fetched = self._fetch()
        self.slices = self._unpack(fetched)
        if not fetched:
            self._probe()
            return
        if not self.joined:  # The broker would take a commit without a generation from anyone.
            raise CommitFailedError("this replica has lost its place in the group")
        self._is_unpacking = True
        self._last_answer = self._last_caught_up = time.monotonic()

    def take_offsets(self) -> dict[TopicPartition, OffsetAndMetadata]:
        """The offsets that cover what was handed out since the last call."""
        offsets, self._uncommitted = self._take_first_offsets() | self._uncommitted, {}
        if not offsets:
            return {}
        self._check_topics()
        metadata = self._offset_metadata()
        return {partition: OffsetAndMetadata(at, metadata, -1) for partition, at in offsets.items()}

    def commit(self, offsets: dict[TopicPartition, OffsetAndMetadata]) -> None:
        self._consumer.commit(offsets, timeout_ms=self._connection.request_seconds * 1000)

    def report_gaps(self) -> None:
        """Pass skipped offsets to `on_gap`. Called after a commit, so that each gap counts once."""
        while self._uncommitted_gaps:
            self._on_gap(*self._uncommitted_gaps.popitem())

    def confirm_membership(self, partition: TopicPartition) -> None:
        """Raise unless the coordinator still counts this reader in. It commits nothing new."""
        timeout_ms = self._connection.request_seconds * 1000
        offset = self._consumer.committed(partition, timeout_ms=timeout_ms)
        if offset is None:
            offset = self._consumer.beginning_offsets([partition])[partition]
        self.commit({partition: OffsetAndMetadata(offset, "", -1)})

    def _fetch(self) -> dict[TopicPartition, list[Batch]]:
        fetched, gone, new = {}, {}, []
        try:
            fetched = self._consumer.poll(timeout_ms=POLL_SECONDS * 1000)
        except NoOffsetForPartitionError as error:
            new = list(error.args[0])
        except OffsetOutOfRangeError as error:
            gone = error.args[0]
        if fetched or gone or new:
            self._check_topics()
        previous, self.member = self.member, self._consumer.group_metadata()
        self.has_rebalanced = self.member != previous
        if self.has_rebalanced:
            self._uncommitted.clear()
            self._first_offsets.clear()
            self._uncommitted_gaps.clear()
        if new:
            self._first_offsets |= self._seek_to_earliest(new)
        for partition, offset in gone.items():
            self._skip_gap(partition, offset)
        return fetched

    def _check_topics(self) -> None:
        """Raises if a topic was deleted: its offsets would skip records of its replacement."""
        if time.monotonic() - self._last_check < SAME_TOPIC_SECONDS:
            return
        self._last_check = time.monotonic()
        for topic in self._topics:
            self._admin.check_not_deleted(topic)

    def _seek_to_earliest(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        starts: dict[TopicPartition, int] = self._consumer.beginning_offsets(partitions)
        for partition, start in starts.items():
            self._consumer.seek(partition, start)
        return starts

    def _take_first_offsets(self) -> dict[TopicPartition, int]:
        """The starts of partitions that had no offset, to commit even if no record follows.

        With no offset, an autoscaler takes a partition's whole end offset for its lag, and records
        that retention deletes unread are not counted. Each waits for an answer to a fetch, since
        a denied commit would not name its topic.
        """
        return {
            partition: self._first_offsets.pop(partition)
            for partition in self._first_offsets.keys() & self.partitions
            if partition in self._uncommitted or self._consumer.highwater(partition) is not None
        }

    def _skip_gap(self, partition: TopicPartition, offset: int) -> None:
        """Go on from the earliest offset, because the wanted one has been deleted."""
        earliest = self._seek_to_earliest([partition])[partition]
        log.warning(
            "Offset %d is gone from topic %s, partition %d: going on from the earliest, %d",
            *(offset, *partition, earliest),
        )
        self._uncommitted[partition] = earliest
        self._uncommitted_gaps[partition.topic] += max(earliest - offset, 0)

    def _unpack(self, fetched: dict[TopicPartition, list[Batch]]) -> Iterator[Records]:
        """Yield the fetch in slices. In a backlog, go on with prefetched batches for a while.

        That way the next fetch need not wait for a commit.
        """
        deadline = time.monotonic() + MAX_DRAIN_SECONDS
        while fetched:
            # Only its first batch can take a partition's answer past the fetch size.
            largest = max(len(batches[0].body) for batches in fetched.values())
            if largest > HUGE_BATCH_BYTES:
                gc.collect()  # A poll that times out leaves its response in a reference cycle.
            elif self.lag() != 0:  # When caught up, a prefetch would only delay newer records.
                private_consumer.prefetch(self._consumer)
            for topic in sorted({partition.topic for partition in fetched}):
                batches = (batch for key in fetched if key.topic == topic for batch in fetched[key])
                yield from self._slices_of(topic, batches)
            fetched = self._take_prefetched() if time.monotonic() < deadline else {}
        self._is_unpacking = False

    def _take_prefetched(self) -> dict[TopicPartition, list[Batch]]:
        """A poll that has batches for one partition keeps another's error for this call."""
        try:
            return private_consumer.take_prefetched(self._consumer)
        except OffsetOutOfRangeError as error:
            self._check_topics()
            for partition, offset in error.args[0].items():
                self._skip_gap(partition, offset)
            return {}

    def _slices_of(self, topic: str, batches: Iterable[Batch]) -> Iterator[Records]:
        for records, next_offsets in unpack(topic, batches):
            for partition, offset in next_offsets.items():
                self._uncommitted[TopicPartition(topic, partition)] = offset
            if len(records):
                yield records

    def _probe(self) -> None:
        """After empty polls, raise if the broker is down or the fetcher is stuck.

        To a poll, both look like a quiet topic. A probe would queue behind an arriving batch.
        """
        now = time.monotonic()
        if now - self._last_answer < PROBE_SECONDS or private_consumer.is_receiving(self._consumer):
            return
        if not self.partitions:  # Work between polls would make the client drop a finished join.
            self._last_caught_up = now
            return
        self._check_topics()
        scale = self._connection.timeout_scale
        ends = self._consumer.end_offsets(self.partitions, timeout_ms=PROBE_SECONDS * scale * 1000)
        self._last_answer = time.monotonic()
        positions = {
            partition: private_consumer.position(self._consumer, partition) for partition in ends
        }
        if all(at is not None and at >= ends[partition] for partition, at in positions.items()):
            self._last_caught_up = now
        elif now - self._last_caught_up > STUCK_SECONDS * scale:
            if None in positions.values():
                raise WithheldOffsetsError(NO_OFFSETS)
            raise RetriableError(NO_RECORDS)
