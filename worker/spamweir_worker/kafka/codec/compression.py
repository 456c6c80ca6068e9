"""Kafka's compression codecs. Decompression goes piece by piece, so its memory is bounded."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial

import lz4.frame
import snappy
import zstandard
from kafka.codec import gzip_encode, lz4_encode, snappy_encode, zstd_encode
from kafka.errors import CorruptRecordError

Body = bytes | memoryview

NO_CODEC, GZIP, SNAPPY, LZ4, ZSTD = range(5)

PIECE_BYTES = 1 << 20
GZIP_LEVEL = 6
"""The default of brokers and most producers. The highest level can be ten times as slow."""
GZIP_FRAMING = 16 + zlib.MAX_WBITS
GZIP_INPUT_BYTES = 64 << 10
"""zlib copies the input that it has not used yet at each step, so it gets a little at a time."""
XERIAL_MAGIC = b"\x82SNAPPY\0"
XERIAL_HEADER_BYTES = 16
XERIAL_LENGTH_BYTES = 4

COMPRESSORS: dict[int, Callable[[bytes], bytes]] = {
    NO_CODEC: bytes,
    GZIP: partial(gzip_encode, compresslevel=GZIP_LEVEL),
    SNAPPY: snappy_encode,
    LZ4: lz4_encode,
    ZSTD: zstd_encode,
}


def decompress(codec: int, body: Body) -> Iterator[bytes]:
    """The body in pieces, none of them empty. Raises CorruptRecordError."""
    try:
        yield from filter(None, _DECOMPRESSORS[codec](body))
    except MemoryError:
        raise
    except Exception as error:  # Each codec has errors of its own.
        raise CorruptRecordError("a record batch cannot be decompressed") from error


def _plain_pieces(body: Body) -> Iterator[bytes]:
    for start in range(0, len(body), PIECE_BYTES):
        yield bytes(body[start : start + PIECE_BYTES])


def _gzip_pieces(body: Body) -> Iterator[bytes]:
    stream = zlib.decompressobj(GZIP_FRAMING)
    for start in range(0, len(body), GZIP_INPUT_BYTES):
        unused = body[start : start + GZIP_INPUT_BYTES]
        while unused:
            if stream.eof:  # Another member follows.
                stream = zlib.decompressobj(GZIP_FRAMING)
            yield stream.decompress(unused, PIECE_BYTES)
            unused = stream.unused_data if stream.eof else stream.unconsumed_tail


def _snappy_pieces(body: Body) -> Iterator[bytes]:
    """Java writes small blocks. librdkafka writes one, which holds at most 22 times its size."""
    if body[: len(XERIAL_MAGIC)] != XERIAL_MAGIC:
        yield from _plain_pieces(snappy.decompress(body))
        return
    end = XERIAL_HEADER_BYTES
    while end < len(body):
        start = end + XERIAL_LENGTH_BYTES
        end = start + int.from_bytes(body[end:start])
        yield from _plain_pieces(snappy.decompress(body[start:end]))


def _lz4_pieces(body: Body) -> Iterator[bytes]:
    context, unused = lz4.frame.create_decompression_context(), memoryview(body)
    while unused:
        piece, used, _ = lz4.frame.decompress_chunk(context, unused, PIECE_BYTES)
        unused = unused[used:]
        yield piece


def _zstd_pieces(body: Body) -> Iterator[bytes]:
    stream = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True)
    while piece := stream.read(PIECE_BYTES):
        yield piece


_DECOMPRESSORS = {
    NO_CODEC: _plain_pieces,
    GZIP: _gzip_pieces,
    SNAPPY: _snappy_pieces,
    LZ4: _lz4_pieces,
    ZSTD: _zstd_pieces,
}
