"""From columns of records to the bodies of record batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spamweir.compiled import kernel
from spamweir_worker.kafka.codec.batches import HEADER
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.spans import Bytes, Column, Ints, copy_bytes
from spamweir_worker.kafka.codec.varints import varint_size, write_varint

RECORD_OVERHEAD = 36
"""At most: attributes, a timestamp of 10 bytes, and five other varints of 5."""
LONE_RECORD_OVERHEAD = HEADER.size + RECORD_OVERHEAD


class PackedBatch(NamedTuple):
    partition: int
    n_records: int
    base_timestamp: int
    max_timestamp: int
    body: bytes
    rows: Ints
    """Which of the packed records it holds."""
    is_compressed: bool = False


def pack(records: Records, partition_count: int, max_batch_bytes: int) -> Iterator[PackedBatch]:
    """Batches that keep the order within each of the records' partitions.

    A batch is larger than `max_batch_bytes` only if it holds a single record.
    """
    partitions = records.partitions % partition_count
    order = np.argsort(partitions, kind="stable")
    timestamps = records.plausible_timestamps  # Brokers refuse those far ahead of their clock.
    room = records.sizes + RECORD_OVERHEAD
    columns = records.keys.column, records.values.column, records.headers.encoded.column
    start = 0
    while start < len(order):
        count, size = _fill(order[start:], partitions, room, max_batch_bytes - HEADER.size)
        rows = order[start : start + count]
        body, latest = _encode(rows, timestamps, *columns, records.headers.counts, size)
        first = rows[0]
        yield PackedBatch(
            int(partitions[first]), count, int(timestamps[first]), latest, body.tobytes(), rows
        )
        start += count


@kernel
def _fill(rows: Ints, partitions: Ints, room: Ints, limit: int) -> tuple[int, int]:
    """How many of the leading rows go into one batch, and the room that they need."""
    count, size = 1, room[rows[0]]
    for row in rows[1:]:
        if partitions[row] != partitions[rows[0]] or size + room[row] > limit:
            break
        count, size = count + 1, size + room[row]
    return count, size


@kernel
def _field_size(length: int) -> int:
    return varint_size(length) + max(length, 0)


@kernel
def _encode(
    rows: Ints,
    timestamps: Ints,
    keys: Column,
    values: Column,
    headers: Column,
    header_counts: Ints,
    room: int,
) -> tuple[Bytes, int]:
    """The encoded records and their latest timestamp."""
    key_bytes, key_starts, key_lengths = keys
    value_bytes, value_starts, value_lengths = values
    header_bytes, header_starts, header_lengths = headers
    out, at = np.empty(room, np.uint8), 0
    base = latest = timestamps[rows[0]]
    for offset, row in enumerate(rows):
        latest = max(latest, timestamps[row])
        length = 1 + varint_size(timestamps[row] - base) + varint_size(offset)
        length += _field_size(key_lengths[row]) + _field_size(value_lengths[row])
        length += varint_size(header_counts[row]) + header_lengths[row]

        at = write_varint(length, out, at)
        out[at] = 0  # The attributes, which no version of Kafka uses.
        at = write_varint(timestamps[row] - base, out, at + 1)
        at = write_varint(offset, out, at)
        at = write_varint(key_lengths[row], out, at)
        at = copy_bytes(key_bytes, key_starts[row], key_lengths[row], out, at)
        at = write_varint(value_lengths[row], out, at)
        at = copy_bytes(value_bytes, value_starts[row], value_lengths[row], out, at)
        at = write_varint(header_counts[row], out, at)
        at = copy_bytes(header_bytes, header_starts[row], header_lengths[row], out, at)
    return out[:at], latest
