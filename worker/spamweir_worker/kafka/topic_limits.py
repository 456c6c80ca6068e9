"""Fits records to a topic's limits. A record that the broker refuses would block its partition."""

from dataclasses import replace

import numpy as np

from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.codec.batches import HEADER
from spamweir_worker.kafka.codec.compression import COMPRESSORS, GZIP, LZ4, NO_CODEC, SNAPPY, ZSTD
from spamweir_worker.kafka.codec.packing import LONE_RECORD_OVERHEAD, pack
from spamweir_worker.kafka.codec.records import Records, now_ms
from spamweir_worker.kafka.codec.spans import NULL, Mask, Spans
from spamweir_worker.kafka.refusals import NO_LIMIT, refusals_of

# The second is the first's name before Kafka 3.6.
AGE_LIMITS = ("message.timestamp.before.max.ms", "message.timestamp.difference.max.ms")
SECONDS_IN_FLIGHT = 60
TOPIC_CODECS = {"uncompressed": NO_CODEC, "gzip": GZIP, "snappy": SNAPPY, "lz4": LZ4, "zstd": ZSTD}
"""With such a `compression.type`, the broker compresses again, and checks the size again."""
CHOSEN_CODECS = {"none": NO_CODEC, "gzip": GZIP, "snappy": SNAPPY, "lz4": LZ4, "zstd": ZSTD}
"""The values of `--compression-type`, but for `auto`."""
MAX_GROWTH = 7 / 6
"""How much a codec can make its input grow. This is Snappy's bound, which is the worst."""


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


def safe_batch_bytes(topic: Topic) -> int:
    """The size, before compression, up to which the topic takes any batch in any codec."""
    growth = MAX_GROWTH if _own_codec(topic) or CHOSEN_CODECS.get(topic.compression_type) else 1
    return min(int(_size_limit(topic) / growth), refusals_of(topic).max_batch_bytes)


def usual_codec(topic: Topic) -> int:
    """For a batch within `safe_batch_bytes`: the operator's choice, or else the fastest."""
    return CHOSEN_CODECS.get(topic.compression_type, LZ4)


def compress_large(topic: Topic, body: bytes) -> tuple[int, bytes]:
    """The codec and the bytes for a batch past `safe_batch_bytes`. They may still be too many.

    The operator's choice comes first, then a topic's own codec, which spares the broker from
    compressing again. Otherwise zstd is tried, and then gzip, by which a producer may have made the
    same record smaller.
    """
    fixed = CHOSEN_CODECS.get(topic.compression_type, _own_codec(topic))
    for codec in (ZSTD, GZIP) if fixed is None else (fixed,):
        compressed = COMPRESSORS[codec](body)
        if HEADER.size + len(compressed) <= _size_limit(topic):
            break
    return codec, compressed


def within_size_limit(topic: Topic, records: Records) -> Mask:
    """Which records fit the topic's limit on size, compressed if need be and if it allows."""
    fits = ~_is_large(topic, records)
    for row in np.flatnonzero(~fits):
        (packed,) = pack(records[np.array([row])], 1, NO_LIMIT)
        _, compressed = compress_large(topic, packed.body)
        fits[row] = HEADER.size + len(compressed) <= _size_limit(topic)
    return fits


def were_refused(topic: Topic, records: Records) -> Mask:
    """Which records the broker has refused before, whatever the topic's settings say."""
    refusals = refusals_of(topic)
    refused = refusals.invalid.contains(records)
    if refusals.too_large.offsets:  # A small part of such a record may pass.
        refused |= refusals.too_large.contains(records) & _is_large(topic, records)
    return refused


def _is_large(topic: Topic, records: Records) -> Mask:
    return records.sizes + LONE_RECORD_OVERHEAD > safe_batch_bytes(topic)


def _own_codec(topic: Topic) -> int | None:
    return TOPIC_CODECS.get(topic.config.get("compression.type", "producer"))


def _size_limit(topic: Topic) -> int:
    """A batch must also fit in one segment of the log."""
    segment_bytes = int(topic.config.get("segment.bytes") or NO_LIMIT)
    return min(topic.max_batch_bytes, segment_bytes)
