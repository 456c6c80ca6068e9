"""What brokers have refused to write, so that a loop which starts again does not send it again.

A topic's settings predict most refusals, but the broker has the last word: it may compress a
little worse than we do, validate records, or have limits that it does not show.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from kafka import TopicPartition, errors

from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.spans import Ints, Mask
from spamweir_worker.kafka.failures import ClockError

log = logging.getLogger(__name__)

TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)
INVALID = (
    errors.InvalidRecordError,
    errors.UnsupportedCompressionTypeError,
    errors.UnsupportedForMessageFormatError,
)
NO_LIMIT = 2**31


@dataclass(frozen=True)
class Origins:
    """A set of places in source topics. It never changes, so any thread may use it."""

    offsets: Mapping[TopicPartition, Ints] = field(default_factory=dict)

    def plus(self, topic: str, partitions: Ints, offsets: Ints) -> "Origins":
        merged = dict(self.offsets)
        for partition in np.unique(partitions).tolist():
            source, new = TopicPartition(topic, partition), offsets[partitions == partition]
            merged[source] = np.union1d(merged.get(source, new), new)
        return Origins(merged)

    def since(self, starts: Mapping[TopicPartition, int]) -> "Origins":
        left = {source: at[at >= starts.get(source, 0)] for source, at in self.offsets.items()}
        return Origins({source: at for source, at in left.items() if len(at)})

    def contains(self, records: Records) -> Mask:
        found = np.zeros(len(records), np.bool_)
        for (topic, partition), offsets in self.offsets.items():
            if topic == records.topic:
                found |= (records.partitions == partition) & np.isin(records.offsets, offsets)
        return found


@dataclass(frozen=True)
class SentBatch:
    """A batch's size before compression, and the origin of each of its records."""

    size: int
    source_topic: str
    partitions: Ints
    offsets: Ints
    has_fresh_timestamps: bool


@dataclass
class BrokerRefusals:
    """What has been learned of one topic. The producers' threads write it, and the loops read."""

    topic_name: str
    max_batch_bytes: int = NO_LIMIT
    """Half of the smallest batch that was too large."""
    too_large: Origins = field(default_factory=Origins)
    """Records that were too large even alone in their batch."""
    invalid: Origins = field(default_factory=Origins)
    needs_fresh_timestamps: bool = False
    refuses_fresh_timestamps: bool = False
    last_error: str = ""

    def learn(self, batch: SentBatch, error: type[errors.KafkaError], named: list[int]) -> None:
        """Note the broker's answer, unless it is no fault of the records, such as a lost leader."""
        topic, partitions, offsets = batch.source_topic, batch.partitions, batch.offsets
        if error in TOO_LARGE:
            self.max_batch_bytes = min(self.max_batch_bytes, batch.size // 2)
            if len(offsets) == 1:
                self.too_large = self.too_large.plus(topic, partitions, offsets)
        elif error in INVALID:
            rows = named or slice(None)  # From Kafka 2.4 on, the broker names them.
            self.invalid = self.invalid.plus(topic, partitions[rows], offsets[rows])
        elif error is errors.InvalidTimestampError:
            self.needs_fresh_timestamps = True
            self.refuses_fresh_timestamps |= batch.has_fresh_timestamps
        else:
            return
        if error.message != self.last_error:
            log.warning("Topic %s refused a write: %s", self.topic_name, error.message)
        self.last_error = error.message

    def raise_if_clock_refused(self) -> None:
        """Raises ClockError once for each refusal of the present time."""
        if self.refuses_fresh_timestamps:
            self.refuses_fresh_timestamps = False
            raise ClockError(
                f"Topic {self.topic_name} refuses records that carry the present time: check this "
                "machine's clock against the brokers', and the topic's message.timestamp.* settings"
            )

    def forget_before(self, committed: Mapping[TopicPartition, int]) -> None:
        """Drop the origins that will not be read again."""
        self.too_large = self.too_large.since(committed)
        self.invalid = self.invalid.since(committed)


def refusals_of(topic: Topic) -> BrokerRefusals:
    """The same for every loop and connection, until the topic or any of its settings changes."""
    return _refusals(topic.name, topic.id, frozenset(topic.config.items()))


@lru_cache
def _refusals(name: str, *_identity: object) -> BrokerRefusals:
    return BrokerRefusals(name)
