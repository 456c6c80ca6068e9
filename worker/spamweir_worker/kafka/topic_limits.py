"""Fits records to a topic's limits. A record that the broker refuses would block its partition."""

from dataclasses import replace

import numpy as np
from kafka.codec import gzip_encode, lz4_encode, snappy_encode, zstd_encode

from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.codec.batches import GZIP, LZ4, NO_CODEC, SNAPPY, ZSTD
from spamweir_worker.kafka.codec.packing import LONE_RECORD_OVERHEAD, pack
from spamweir_worker.kafka.codec.records import Records, now_ms
from spamweir_worker.kafka.codec.spans import NULL, Mask, Spans

# The second is the first's name before Kafka 3.6.
AGE_LIMITS = ("message.timestamp.before.max.ms", "message.timestamp.difference.max.ms")
SECONDS_IN_FLIGHT = 60
CHOSEN_CODECS = {"none": NO_CODEC, "gzip": GZIP, "snappy": SNAPPY, "lz4": LZ4, "zstd": ZSTD}
COMPRESSORS = [bytes, gzip_encode, snappy_encode, lz4_encode, zstd_encode]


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
        compressed = COMPRESSORS[codec_for(topic, is_large=True)](packed.body)
        fits[row] = len(compressed) + LONE_RECORD_OVERHEAD <= topic.max_batch_bytes
    return fits


def codec_for(topic: Topic, *, is_large: bool) -> int:
    """The operator's choice, or else the fastest, or the strongest for a batch that needs it."""
    return CHOSEN_CODECS.get(topic.compression_type, ZSTD if is_large else LZ4)
