"""Uses of kafka-python's private parts. The version is pinned, and contract tests hold it.

`poll` and `send` cost tens of microseconds a record. These seams pass whole record batches,
and leave groups, positions, sequence numbers, compression and retries to the library.
"""

from collections.abc import Callable, Mapping
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaConnectionError, KafkaTimeoutError
from kafka.net.compat import KafkaNetClient
from kafka.producer.producer_batch import ProducerBatch
from kafka.record.memory_records import MemoryRecordsBuilder

from spamweir_worker.kafka.codec.batches import FORMAT_VERSION, Batch, committed_batches
from spamweir_worker.kafka.codec.packing import Packed


class NetClient(KafkaNetClient):
    def __init__(self, **config: Any) -> None:
        super().__init__(**config)
        # The library's own setting is not passed on, and a model topic that a broker made by
        # itself would not be compacted.
        self.cluster.config["allow_auto_create_topics"] = False

    def await_ready(self, node_id: Any, timeout_ms: int = 30_000) -> bool:
        """When this raises, the producer drops the transactional request in hand."""
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except KafkaConnectionError:
            return False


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
        # An answer that came too late for its poll is kept for the next question, however late.
        self._coordinator._offset_fetch_futures.clear()


class Delivery:
    """A batch on its way to the broker."""

    def __init__(self, producer: KafkaProducer, topic: str, packed: Packed, codec: int) -> None:
        if error := producer._transaction_manager.last_error:  # Or it would become mere text.
            raise error
        builder = MemoryRecordsBuilder(FORMAT_VERSION, codec, batch_size=0)
        builder.skip(packed.n_records)
        encoded = builder._builder
        encoded._buffer += packed.body
        encoded._num_records, encoded._last_offset = packed.n_records, packed.n_records - 1
        encoded._first_timestamp = packed.base_timestamp
        encoded._max_timestamp = packed.max_timestamp

        partition = TopicPartition(topic, packed.partition)
        batch = ProducerBatch(partition, builder)
        self._result = batch.produce_future
        self._count = packed.n_records
        if producer.config["transactional_id"]:
            add_partition(producer, partition)
        accumulator = producer._accumulator
        with accumulator._tp_lock(partition):
            accumulator._incomplete.add(batch)
            accumulator._batches[partition].append(batch)

    def wait(self, seconds: float) -> int:
        """The offset after the batch's last record. Raises if the broker did not take it."""
        if not self._result.wait(seconds):
            raise KafkaTimeoutError(f"no answer to a write in {seconds:g} seconds")
        base_offset, _, error_of_record = self._result.value
        if error_of_record is not None:
            raise error_of_record(0)
        return int(base_offset) + self._count


def require_api(producer: KafkaProducer, request: type) -> None:
    """Raises IncompatibleBrokerVersion unless the broker says that it takes this request."""
    producer._sender._client._manager.broker_version_data.api_version(request)


def send_now(producer: KafkaProducer) -> None:
    producer._sender.wakeup()


def never_split_batches(producer: KafkaProducer) -> None:
    """Splitting a refused batch loses track of its delivery, so let the refusal show."""
    producer._sender._can_split = lambda batch, error: False


def add_partition(producer: KafkaProducer, partition: TopicPartition) -> None:
    producer._transaction_manager.maybe_add_partition_to_transaction(partition)


def add_offsets(
    producer: KafkaProducer, offsets: Mapping[TopicPartition, Any], member: Any, seconds: float
) -> None:
    request = producer._transaction_manager.send_offsets_to_transaction(offsets, member)
    _await_coordinator(producer, request, seconds)


def end_transaction(producer: KafkaProducer, seconds: float, *, commit: bool) -> None:
    transactions = producer._transaction_manager
    request = transactions.begin_commit() if commit else transactions.begin_abort()
    _await_coordinator(producer, request, seconds)


def _await_coordinator(producer: KafkaProducer, request: Any, seconds: float) -> None:
    """The library's own transactional calls would wait for ever."""
    send_now(producer)
    if not request.wait(timeout_ms=seconds * 1000):
        raise KafkaTimeoutError(f"no answer to a commit in {seconds:g} seconds")


def abandon(producer: KafkaProducer) -> None:
    """Close without waiting for writes in flight. `close` would raise and leak the thread."""
    producer._unregister_cleanup()
    producer._closed = True
    producer._sender.force_close()
