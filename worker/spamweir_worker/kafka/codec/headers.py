"""Record headers, kept in their wire form so that passing them on is a copy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from kafka.record.util import decode_varint, encode_varint

from spamweir.compiled import kernel
from spamweir_worker.kafka.codec.spans import Bytes, Column, Ints, Mask, Spans, copy_bytes
from spamweir_worker.kafka.codec.varints import read_field

UPPER_A, UPPER_Z, TO_LOWER = ord("A"), ord("Z"), ord("a") - ord("A")


@dataclass(frozen=True, slots=True)
class Headers:
    """For each record, how many headers it has and their encoded names and values."""

    counts: Ints
    encoded: Spans

    @classmethod
    def repeated(cls, headers: Mapping[str, object], count: int) -> Self:
        """The same headers for each of `count` records. Values are written as text."""
        encoded = b"".join(_field(name) + _field(value) for name, value in headers.items())
        spans = Spans(encoded, np.zeros(count, np.int64), np.full(count, len(encoded)))
        return cls(np.full(count, len(headers)), spans)

    @classmethod
    def column(cls, name: str, values: Sequence[object]) -> Self:
        """One header for each record."""
        prefix = _field(name)
        encoded = {value: prefix + _field(value) for value in set(values)}
        return cls(np.ones(len(values), np.int64), Spans.of([encoded[value] for value in values]))

    def __getitem__(self, rows: Ints | Mask) -> "Headers":
        return Headers(self.counts[rows], self.encoded[rows])

    def __add__(self, other: "Headers") -> "Headers":
        buffer, lengths = _concatenate(self.encoded.column, other.encoded.column)
        return Headers(self.counts + other.counts, Spans.packed(buffer.tobytes(), lengths))

    def only(self, kept: Mask) -> "Headers":
        """Records that are not `kept` lose all their headers."""
        return Headers(
            self.counts * kept, replace(self.encoded, lengths=self.encoded.lengths * kept)
        )

    def without(self, prefix: str) -> "Headers":
        """Drop the headers whose names start with a lower-case prefix, in any case."""
        if not self.counts.any():
            return self
        unwanted = np.frombuffer(prefix.encode(), np.uint8)
        counts, buffer, lengths = _drop(self.encoded.column, unwanted)
        return Headers(counts, Spans.packed(buffer.tobytes(), lengths))


def decode_headers(encoded: bytes) -> dict[bytes, bytes]:
    """One record's headers. A null value reads as an empty one."""
    fields, at = [], 0
    while at < len(encoded):
        length, start = decode_varint(encoded, at)
        at = start + max(length, 0)
        fields.append(encoded[start:at])
    return dict(zip(fields[::2], fields[1::2], strict=True))


def _field(value: object) -> bytes:
    text, length = str(value).encode(), bytearray()
    encode_varint(len(text), length.append)
    return bytes(length) + text


@kernel
def _concatenate(first: Column, second: Column) -> tuple[Bytes, Ints]:
    lengths = first[2] + second[2]
    out, at = np.empty(lengths.sum(), np.uint8), 0
    for row in range(len(lengths)):
        at = copy_bytes(first[0], first[1][row], first[2][row], out, at)
        at = copy_bytes(second[0], second[1][row], second[2][row], out, at)
    return out, lengths


@kernel
def _starts_with(name: Bytes, prefix: Bytes) -> bool:
    if len(name) < len(prefix):
        return False
    for index, wanted in enumerate(prefix):
        byte = name[index]
        if byte + TO_LOWER * (UPPER_A <= byte <= UPPER_Z) != wanted:
            return False
    return True


@kernel
def _drop(encoded: Column, prefix: Bytes) -> tuple[Ints, Bytes, Ints]:
    data, starts, lengths = encoded
    counts, kept = np.zeros_like(lengths), np.zeros_like(lengths)
    out, written = np.empty(lengths.sum(), np.uint8), 0
    for row in range(len(starts)):
        at, end = starts[row], starts[row] + lengths[row]
        while at < end:
            name, name_length, value = read_field(data, at, end)
            _, _, after = read_field(data, value, end)
            if not _starts_with(data[name : name + name_length], prefix):
                written = copy_bytes(data, at, after - at, out, written)
                counts[row] += 1
                kept[row] += after - at
            at = after
    return counts, out[:written], kept
