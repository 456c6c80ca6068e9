"""From record batches to columns of records, in slices of bounded size."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np
from kafka.errors import CorruptRecordError

from spamweir.compiled import kernel
from spamweir_worker.kafka.codec.batches import Batch
from spamweir_worker.kafka.codec.compression import NO_CODEC, Body, decompress
from spamweir_worker.kafka.codec.headers import Headers
from spamweir_worker.kafka.codec.pieces import PieceReader
from spamweir_worker.kafka.codec.records import Records, Unread, UnreadReason
from spamweir_worker.kafka.codec.spans import NULL, Bytes, Ints, Spans
from spamweir_worker.kafka.codec.varints import MAX_VARINT_BYTES, read_field, read_varint

SLICE_BYTES = 1 << 20
"""Each slice has a fixed cost, but those in flight take some 35 times this in memory."""
MAX_RECORD_BYTES = 64 << 20
"""Compression may not hide a larger record: its text must be in memory all at once."""
MAX_DECOMPRESSED_BATCH_BYTES = 1 << 30
"""This bounds the time for one batch. Producers send at most 1 MiB unless told otherwise."""
MIN_RECORD_BYTES = 7
RECORD_PREFIX_BYTES = 1 + 3 * MAX_VARINT_BYTES
"""Enough to hold a record's length, attributes, timestamp and offset."""

OFFSET, TIMESTAMP, KEY, KEY_LENGTH, VALUE, VALUE_LENGTH, HEADER_COUNT, HEADERS, END = range(9)


class Slice(NamedTuple):
    records: Records
    next_offsets: dict[int, int]
    """For each partition, where to go on from once these records are dealt with."""


def unpack(topic: str, batches: Iterable[Batch]) -> Iterator[Slice]:
    """Gather small batches and split large ones. Only a slice's worth is decompressed ahead.

    It never raises. A batch has passed its checksum, so fetching it again would not mend it:
    records that are malformed or past a limit come out as `Records.unread`.
    """
    gathered: list[Batch] = []
    bodies: list[Body] = []
    size = 0
    for batch in batches:
        body = _small_body(batch)
        if body is None or size + len(body) > SLICE_BYTES:
            yield from _joined(topic, gathered, bodies)
            gathered, bodies, size = [], [], 0
        if body is None:
            yield from _split(topic, batch)
        else:
            gathered.append(batch)
            bodies.append(body)
            size += len(body)
    yield from _joined(topic, gathered, bodies)


def _small_body(batch: Batch) -> Body | None:
    """The decompressed body, or None if it is larger than a slice or damaged."""
    if batch.codec == NO_CODEC:
        return batch.body if len(batch.body) <= SLICE_BYTES else None
    pieces, size = [], 0
    with suppress(CorruptRecordError):
        for piece in decompress(batch.codec, batch.body):
            pieces.append(piece)
            if (size := size + len(piece)) > SLICE_BYTES:
                return None
        return b"".join(pieces)
    return None


def _joined(topic: str, batches: list[Batch], bodies: list[Body]) -> Iterator[Slice]:
    """One slice for all the batches, unless one is malformed: then each is read by itself."""
    try:
        if batches:
            yield _parse(topic, batches, bodies)
    except CorruptRecordError:
        for batch in batches:
            yield from _split(topic, batch)


def _split(topic: str, batch: Batch) -> Iterator[Slice]:
    """One batch in slices. A record that is too large is passed over, and the next is read."""
    stream = PieceReader(decompress(batch.codec, batch.body))
    max_record_bytes = max(MAX_RECORD_BYTES, len(batch.body))
    left, reached = batch.count, batch.base_offset
    reason: UnreadReason = "corrupt"
    with suppress(CorruptRecordError):
        while left > 0:
            ahead = np.frombuffer(stream.peek(SLICE_BYTES + RECORD_PREFIX_BYTES), np.uint8)
            count, size, last_delta = _leading_records(ahead, SLICE_BYTES, left)
            after = batch.base_offset + last_delta + 1
            if not count or not reached < after <= batch.next_offset:
                break
            if count == left and size < len(ahead):  # It holds more than its header says.
                break
            if stream.position + size > MAX_DECOMPRESSED_BATCH_BYTES:
                reason = "too_large"
                break
            left -= count
            until = after if left else batch.next_offset
            if until <= batch.first_wanted:
                stream.skip(size)
            elif size > max_record_bytes:
                yield _unread(topic, batch, "too_large", after - 1, until)
                reached = until
                stream.skip(size if left else 0)
            else:
                part = msgspec.structs.replace(batch, count=count, next_offset=until)
                yield _parse(topic, [part], [stream.read(size)])
            reached = until
    if not batch.count:
        yield _parse(topic, [batch], [b""])
    elif (first := max(reached, batch.first_wanted)) < batch.next_offset:
        yield _unread(topic, batch, reason, first, batch.next_offset)


def _unread(topic: str, batch: Batch, reason: UnreadReason, start: int, stop: int) -> Slice:
    records = replace(
        Records.of([None]),
        topic=topic,
        partitions=np.array([batch.partition]),
        offsets=np.array([start]),
        unread=Unread(reason, stop - 1, batch.header + batch.body),
    )
    return Slice(records, {batch.partition: stop})


def _parse(topic: str, batches: list[Batch], bodies: list[Body]) -> Slice:
    """Takes each batch's decompressed body. Raises CorruptRecordError."""

    def each(name: str) -> Ints:
        return np.fromiter(map(attrgetter(name), batches), np.int64, len(batches))

    data, counts = b"".join(bodies), each("count")
    sizes = np.fromiter(map(len, bodies), np.int64, len(bodies))
    table, parsed = _parse_batches(np.frombuffer(data, np.uint8), sizes, counts)
    if parsed < len(batches):
        raise CorruptRecordError("a record batch is malformed")

    def spread(name: str) -> Ints:
        return np.repeat(each(name), counts)

    records = Records(
        topic=topic,
        partitions=spread("partition"),
        offsets=spread("base_offset") + table[OFFSET],
        timestamps=spread("base_timestamp") + table[TIMESTAMP] * (1 - spread("has_append_time")),
        keys=Spans(data, table[KEY], table[KEY_LENGTH]),
        values=Spans(data, table[VALUE], table[VALUE_LENGTH]),
        headers=Headers(
            table[HEADER_COUNT], Spans(data, table[HEADERS], table[END] - table[HEADERS])
        ),
    )
    wanted = records.offsets >= spread("first_wanted")
    next_offsets = {batch.partition: batch.next_offset for batch in batches}
    return Slice(records if wanted.all() else records[wanted], next_offsets)


@kernel
def _parse_batches(data: Bytes, sizes: Ints, counts: Ints) -> tuple[Ints, int]:
    """A table with a column for each record, and how many batches were well formed."""
    for batch in range(len(sizes)):
        if not 0 <= counts[batch] * MIN_RECORD_BYTES <= sizes[batch]:
            return np.empty((END + 1, 0), np.int64), batch
    table = np.empty((END + 1, counts.sum()), np.int64)
    at = row = 0
    for batch in range(len(sizes)):
        end = at + sizes[batch]
        for _ in range(counts[batch]):
            at = _parse_record(data, at, end, table, row)
            row += 1
        if at != end:
            return table, batch
    return table, len(sizes)


@kernel
def _parse_record(data: Bytes, at: int, batch_end: int, table: Ints, row: int) -> int:
    """Fill in one record. Returns its end, which is past `batch_end` if it is malformed."""
    attributes, _, end = read_field(data, at, batch_end)
    if end > batch_end:
        return end
    table[TIMESTAMP, row], at = read_varint(data, attributes + 1, end)
    table[OFFSET, row], at = read_varint(data, at, end)
    table[KEY, row], table[KEY_LENGTH, row], at = read_field(data, at, end)
    table[VALUE, row], table[VALUE_LENGTH, row], at = read_field(data, at, end)
    header_count, at = read_varint(data, at, end)
    table[HEADER_COUNT, row], table[HEADERS, row], table[END, row] = header_count, at, end
    if not 0 <= header_count <= end - at:
        return batch_end + 1
    for _ in range(header_count):
        _, name_length, at = read_field(data, at, end)
        _, _, at = read_field(data, at, end)
        if name_length == NULL:
            return batch_end + 1
    return end if at == end else batch_end + 1


@kernel
def _leading_records(data: Bytes, size: int, most: int) -> tuple[int, int, int]:
    """The count, bytes and last offset delta of the records that fit in `size`, or of the first.

    The first may run past the end of `data`. The count is 0 if that one is malformed.
    """
    count = at = last_delta = 0
    while count < most:
        length, attributes = read_varint(data, at, len(data))
        _, after_timestamp = read_varint(data, attributes + 1, len(data))
        delta, after_delta = read_varint(data, after_timestamp, len(data))
        if after_delta > len(data) or not after_delta - attributes < length < 2**31:
            break
        if count and attributes + length > size:
            break
        count, at, last_delta = count + 1, attributes + length, delta
    return count, at, last_delta
