"""From record batches to columns of records, in slices of bounded size."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import msgspec
import numpy as np
from kafka.errors import CorruptRecordError

from spamweir.compiled import kernel
from spamweir_worker.kafka.codec.batches import MAX_DECOMPRESSED_BYTES, NO_CODEC, Batch, decompress
from spamweir_worker.kafka.codec.headers import Headers
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.spans import NULL, Bytes, Ints, Spans
from spamweir_worker.kafka.codec.varints import read_field, read_varint

SLICE_BYTES = 1 << 20
"""Each slice has a fixed cost, but those in flight take some 35 times this in memory."""
OVER_LIMIT_PER_SLICE = 10_000
MIN_RECORD_BYTES = 7

OFFSET, TIMESTAMP, KEY, KEY_LENGTH, VALUE, VALUE_LENGTH, HEADER_COUNT, HEADERS, END = range(9)


class Slice(NamedTuple):
    records: Records
    next_offsets: dict[int, int]
    """For each partition, where to go on from once these records are dealt with."""


def unpack(topic: str, batches: Iterable[Batch]) -> Iterator[Slice]:
    """Gather small batches and split large ones. Only a slice's worth is decompressed ahead."""
    gathered: list[Batch] = []
    size = 0
    for batch in map(_decompressed, batches):
        if gathered and size + len(batch.body) > SLICE_BYTES:
            yield _parse(topic, gathered)
            gathered, size = [], 0
        if len(batch.body) > SLICE_BYTES:
            yield from _split(topic, batch)
        else:
            gathered.append(batch)
            size += len(batch.body)
    if gathered:
        yield _parse(topic, gathered)


def _decompressed(batch: Batch) -> Batch:
    """A decompressed copy. The fetch keeps all its batches, so in place they would pile up."""
    if batch.codec == NO_CODEC:
        return batch
    return msgspec.structs.replace(batch, body=decompress(batch))


def _split(topic: str, batch: Batch) -> Iterator[Slice]:
    body = np.frombuffer(batch.body, np.uint8)
    start, left, reached = 0, batch.count, batch.base_offset
    while left:
        count, end, last_delta = _skip_records(body, start, SLICE_BYTES)
        if not 0 < count <= left:
            break
        left -= count
        reached = batch.base_offset + last_delta + 1 if left else batch.next_offset
        if reached > batch.first_wanted:
            part = msgspec.structs.replace(
                batch, count=count, body=batch.body[start:end], next_offset=reached
            )
            yield _parse(topic, [part])
        start = end
    if left and len(body) < MAX_DECOMPRESSED_BYTES:
        raise _corrupt(topic, batch)
    yield from _over_limit_slices(topic, batch, max(reached, batch.first_wanted))


def _over_limit_slices(topic: str, batch: Batch, first_offset: int) -> Iterator[Slice]:
    for start in range(first_offset, batch.next_offset, OVER_LIMIT_PER_SLICE):
        end = min(start + OVER_LIMIT_PER_SLICE, batch.next_offset)
        records = replace(
            Records.of([None] * (end - start)),
            topic=topic,
            partitions=np.full(end - start, batch.partition),
            offsets=np.arange(start, end),
            over_limit=True,
        )
        yield Slice(records, {batch.partition: end})


def _parse(topic: str, batches: list[Batch]) -> Slice:
    def each(name: str) -> Ints:
        return np.fromiter(map(attrgetter(name), batches), np.int64, len(batches))

    bodies = [batch.body for batch in batches]
    data, counts = b"".join(bodies), each("count")
    sizes = np.fromiter(map(len, bodies), np.int64, len(bodies))
    table, parsed = _parse_batches(np.frombuffer(data, np.uint8), sizes, counts)
    if parsed < len(batches):
        raise _corrupt(topic, batches[parsed])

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


def _corrupt(topic: str, batch: Batch) -> CorruptRecordError:
    return CorruptRecordError(
        f"malformed records in {topic}, partition {batch.partition}, offset {batch.base_offset}"
    )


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
def _skip_records(data: Bytes, start: int, size: int) -> tuple[int, int, int]:
    """Pass whole records until `size` bytes are passed: their count, end and last offset delta."""
    count, at, last_delta = 0, start, 0
    while at - start < size:
        attributes, _, end = read_field(data, at, len(data))
        if end > len(data):
            break
        _, after_timestamp = read_varint(data, attributes + 1, end)
        last_delta, _ = read_varint(data, after_timestamp, end)
        count, at = count + 1, end
    return count, at, last_delta
