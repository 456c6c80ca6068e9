"""The consumer's private parts: polling whole batches, prefetching, positions and rebalances."""

from collections.abc import Callable
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition

from spamweir_worker.kafka.codec.batches import Batch, committed_batches


class _WholeBatches:
    """Stands in for `Fetcher.PartitionRecords`, so that `poll` returns batches, not records."""

    def __init__(
        self,
        fetch_offset: int,
        partition: TopicPartition,
        records: Any,
        aborted_transactions: list[Any] | None,
        on_drain: Callable[["_WholeBatches"], None],
        **_: Any,
    ) -> None:
        aborted = [(each.first_offset, each.producer_id) for each in aborted_transactions or ()]
        fetched = bytes(records._buffer)
        self._batches: list[Batch] | None = list(
            committed_batches(fetched, partition, fetch_offset, aborted)
        )
        self._on_drain = on_drain
        self.topic_partition = partition
        self.next_fetch_offset = fetch_offset
        self.leader_epoch = -1
        self.bytes_read = len(fetched)

    def __bool__(self) -> bool:
        return self._batches is not None

    def take(self, _limit: int) -> list[Batch]:
        batches = self._batches or []
        if batches:
            self.next_fetch_offset = batches[-1].next_offset
            self.leader_epoch = batches[-1].leader_epoch
        self.drain()
        return batches

    def drain(self) -> None:
        if self._batches is not None:
            self._batches = None
            self._on_drain(self)


def poll_whole_batches(consumer: KafkaConsumer) -> None:
    consumer._fetcher.PartitionRecords = _WholeBatches


def prefetch_only_on_request(consumer: KafkaConsumer) -> None:
    """A `poll` that finds batches waiting would ask for the next at once, however huge they are."""
    take = consumer._fetcher.fetched_records

    def fetched_records(*arguments: Any, **options: Any) -> tuple[Any, bool]:
        fetched, has_more = take(*arguments, **options)
        return fetched, has_more or bool(fetched)

    consumer._fetcher.fetched_records = fetched_records


def prefetch(consumer: KafkaConsumer) -> None:
    """Ask for the next batches now, so that they arrive while these are being worked on."""
    consumer._fetcher.send_fetches()


def limit_fetches(consumer: KafkaConsumer, **limits: int) -> None:
    """Lower these settings of the consumer, until the next call."""
    for name, limit in limits.items():
        consumer._fetcher.config[name] = min(limit, consumer.config[name])


def take_prefetched(consumer: KafkaConsumer) -> dict[TopicPartition, list[Batch]]:
    """Unlike `poll`, this never waits, and never lets partitions change hands."""
    fetched: dict[TopicPartition, list[Batch]] = consumer._fetcher.fetched_records()[0]
    return fetched


def is_receiving(consumer: KafkaConsumer) -> bool:
    return bool(consumer._fetcher._manager.is_receiving)


def position(consumer: KafkaConsumer, partition: TopicPartition) -> int | None:
    """Unlike `KafkaConsumer.position`, this never waits for the broker."""
    known = consumer._subscription.assignment[partition].position
    return None if known is None else int(known.offset)


class ResetOnRebalance(ConsumerRebalanceListener):
    """Makes a rebalance run to its end, and go on from the offsets that are committed by then."""

    def __init__(self, consumer: KafkaConsumer) -> None:
        self._subscription = consumer._subscription
        self._coordinator = consumer._coordinator

    def on_partitions_revoked(self, revoked: object) -> None:
        # Positions outlive a rebalance, though another member may have moved on from them.
        self._subscription.assign_from_subscribed([])
        # A join for new partitions that outlasts its poll would never be taken up again.
        self._coordinator.request_rejoin()

    def on_partitions_assigned(self, assigned: object) -> None:
        # An offset fetch that outlasted its poll would otherwise serve as the answer to the next
        # one, however stale.
        self._coordinator._offset_fetch_futures.clear()
