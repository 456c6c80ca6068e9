"""Fits records to a topic's limits. A record that the broker refuses would block its partition."""

from dataclasses import replace

import numpy as np
import zstandard

from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.codec.packing import LONE_RECORD_OVERHEAD, PackedBatch, pack
from spamweir_worker.kafka.codec.records import Records, now_ms
from spamweir_worker.kafka.codec.spans import NULL, Mask, Spans

# The second is the first's name before Kafka 3.6.
AGE_LIMITS = ("message.timestamp.before.max.ms", "message.timestamp.difference.max.ms")
SECONDS_IN_FLIGHT = 60


def conform_to_topic(topic: Topic, records: Records) -> Records:
    """The records, with keys if the topic is compacted and with timestamps that it accepts."""
    if "compact" in topic.config.get("cleanup.policy", ""):
        records = _with_keys(records)
    return refresh_old_timestamps(topic, records, *AGE_LIMITS)


def refresh_old_timestamps(topic: Topic, records: Records, *settings: str) -> Records:
    """Records as old as one of these settings of the topic get the present time."""
    now = now_ms()
    ages = [int(topic.config.get(name, -1)) for name in settings]
    limits = [age for age in ages if 0 <= age < now]
    if not limits:
        return records
    oldest = now - min(limits) + SECONDS_IN_FLIGHT * 1000
    return replace(
        records, timestamps=np.where(records.timestamps < oldest, now, records.timestamps)
    )


def _with_keys(records: Records) -> Records:
    """Replace each null key with the record's origin, which is unique, so compaction keeps it."""
    if not (records.keys.lengths == NULL).any():
        return records
    rows = zip(
        records.keys.tolist(), records.partitions.tolist(), records.offsets.tolist(), strict=True
    )
    keys = [
        f"{records.topic}-{partition}@{offset}".encode() if key is None else key
        for key, partition, offset in rows
    ]
    return replace(records, keys=Spans.of(keys))


def within_size_limit(topic: Topic, records: Records) -> Mask:
    """Which records fit the topic's `max.message.bytes`, compressed if need be."""
    fits = records.sizes + LONE_RECORD_OVERHEAD <= topic.max_batch_bytes
    for row in np.flatnonzero(~fits):
        (packed,) = pack(records[np.array([row])], 1, topic.max_batch_bytes)
        fits[row] = _compressed_size(packed) + LONE_RECORD_OVERHEAD <= topic.max_batch_bytes
    return fits


def _compressed_size(packed: PackedBatch) -> int:
    return len(zstandard.compress(packed.body))
