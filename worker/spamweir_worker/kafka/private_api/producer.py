"""The producer's private parts: sending whole batches, and transactions with time limits."""

from collections.abc import Callable, Mapping
from typing import Any

from kafka import KafkaProducer, TopicPartition
from kafka.errors import KafkaError, KafkaTimeoutError, for_code
from kafka.producer.producer_batch import ProducerBatch
from kafka.record.default_records import DefaultRecordBatchBuilder
from kafka.record.memory_records import MemoryRecordsBuilder

from spamweir_worker.kafka.codec.batches import FORMAT_VERSION
from spamweir_worker.kafka.codec.packing import PackedBatch

OnError = Callable[[type[KafkaError], list[int]], None]
"""Takes the broker's error for a batch, and the places in it of any records that it names."""


class _AlreadyCompressed(DefaultRecordBatchBuilder):
    __slots__ = ()

    def _maybe_compress(self) -> bool:
        return True


class _WatchedBatch(ProducerBatch):
    on_error: OnError


class Delivery:
    """Queues one batch in the producer, and lets the caller wait for the broker's ack.

    The sender's thread compresses it with `codec`, unless that is done already.
    """

    def __init__(
        self,
        producer: KafkaProducer,
        topic: str,
        packed: PackedBatch,
        codec: int,
        on_error: OnError,
    ) -> None:
        if error := producer._transaction_manager.last_error:  # Later it loses its type.
            raise error
        builder = MemoryRecordsBuilder(FORMAT_VERSION, codec, batch_size=0)
        builder.skip(packed.n_records)
        encoded = builder._builder
        if packed.is_compressed:
            encoded.__class__ = _AlreadyCompressed
        encoded._buffer += packed.body
        encoded._num_records, encoded._last_offset = packed.n_records, packed.n_records - 1
        encoded._first_timestamp = packed.base_timestamp
        encoded._max_timestamp = packed.max_timestamp

        partition = TopicPartition(topic, packed.partition)
        batch = _WatchedBatch(partition, builder)
        batch.on_error = on_error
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
    """Make an oversize batch fail. kafka-python would split it, and lose track of its delivery."""
    producer._sender._can_split = lambda batch, error: False


def watch_answers(producer: KafkaProducer) -> None:
    """Call each delivery's `on_error` in the sender's thread, before the producer acts on it.

    Afterwards, batches that the broker never saw fail with the same error.
    """
    complete = producer._sender._complete_batch

    def watched(batch: _WatchedBatch, answer: Any) -> None:
        if answer.error_code:
            named = [index for index, _ in answer.record_errors or ()]
            batch.on_error(for_code(answer.error_code), named)
        complete(batch, answer)

    producer._sender._complete_batch = watched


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
    """Wait for a transactional request with a timeout, which kafka-python's own calls lack."""
    send_now(producer)
    if not request.wait(timeout_ms=seconds * 1000):
        raise KafkaTimeoutError(f"no answer to a commit in {seconds:g} seconds")


def abandon(producer: KafkaProducer) -> None:
    """Close without waiting for writes in flight. `close` would raise and leak the thread."""
    producer._unregister_cleanup()
    producer._closed = True
    producer._sender.force_close()
