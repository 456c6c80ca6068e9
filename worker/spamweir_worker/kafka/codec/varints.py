"""The zigzag varints of Kafka's record format."""

import numpy as np

from spamweir.compiled import kernel
from spamweir_worker.kafka.codec.spans import NULL, Bytes

MAX_VARINT_BYTES = 10
MORE = 0x80
PAYLOAD = 0x7F


@kernel
def read_varint(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The value and the position after it, which is past `end` if the bytes hold no varint."""
    zigzag = np.uint64(0)
    for index in range(min(MAX_VARINT_BYTES, end - at)):
        byte = data[at + index]
        zigzag |= np.uint64(byte & PAYLOAD) << np.uint64(7 * index)
        if byte < MORE:
            value = np.int64(zigzag >> np.uint64(1)) ^ -np.int64(zigzag & np.uint64(1))
            return int(value), at + index + 1
    return 0, end + 1


@kernel
def read_field(data: Bytes, at: int, end: int) -> tuple[int, int, int]:
    """The start and length of bytes with a length in front, and the position after them."""
    length, start = read_varint(data, at, end)
    if length < NULL or length > end - start:
        return start, 0, end + 1
    return start, length, start + max(length, 0)


@kernel
def to_zigzag(value: int) -> np.uint64:
    return np.uint64((value << 1) ^ (value >> 63))


@kernel
def varint_size(value: int) -> int:
    zigzag, size = to_zigzag(value), 1
    while zigzag >= MORE:
        zigzag >>= np.uint64(7)
        size += 1
    return size


@kernel
def write_varint(value: int, out: Bytes, at: int) -> int:
    zigzag = to_zigzag(value)
    while zigzag >= MORE:
        out[at] = np.uint8(zigzag & np.uint64(PAYLOAD)) | MORE
        zigzag >>= np.uint64(7)
        at += 1
    out[at] = zigzag
    return at + 1
