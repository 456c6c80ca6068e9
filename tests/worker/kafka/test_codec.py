"""Our record-batch codec, held to kafka-python's, which works one record at a time."""

import contextlib
import gzip
import struct
import tracemalloc

import numpy as np
import pytest
import snappy
from hypothesis import given, settings
from hypothesis import strategies as st
from kafka import TopicPartition
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder
from kafka.record.legacy_records import LegacyRecordBatchBuilder

from spamweir.errors import UserError
from spamweir_worker.kafka.codec import compression, unpacking
from spamweir_worker.kafka.codec.batches import (
    CONTROL,
    CRC_COVERS_FROM,
    HEADER,
    LENGTH_ENDS_AT,
    LOG_APPEND_TIME,
    Batch,
    committed_batches,
    crc32c,
)
from spamweir_worker.kafka.codec.headers import Headers, decode_headers
from spamweir_worker.kafka.codec.packing import pack
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.unpacking import unpack

NONE, GZIP, SNAPPY, LZ4, ZSTD = CODECS = range(5)
BASE_OFFSET_BYTES = 8
MIB = 1 << 20
SOURCE = TopicPartition("topic", 3)

payloads = st.none() | st.binary(max_size=200)
names = st.sampled_from(["spamweir-x", "SPAMWEIR-", "spamweir", "spamweir\r"]) | st.text(max_size=9)
headers = st.lists(st.tuples(names, payloads), max_size=3)
rows = st.lists(st.tuples(st.integers(0, 10**12), payloads, payloads, headers), min_size=1)
sizes = st.integers(1, 2000)


def encoded(rows, base=0, codec=NONE, producer=-1, flags=0, step=1):
    """A batch as a broker would serve it. A `step` above 1 leaves gaps, as compaction does."""
    builder = DefaultRecordBatchBuilder(2, codec, producer >= 0, producer, 0, 0, 1 << 30)
    for index, row in enumerate(rows):
        builder.append(index * step, *row)
    batch = builder.build()
    struct.pack_into(">q", batch, 0, base)
    batch[CRC_COVERS_FROM + 1] |= flags
    return signed(batch)


def signed(batch):
    struct.pack_into(">I", batch, CRC_COVERS_FROM - 4, crc32c(batch[CRC_COVERS_FROM:]))
    return bytes(batch)


def slices(fetched, offset=0, aborted=()):
    return list(unpack("topic", committed_batches(fetched, SOURCE, offset, aborted)))


def column(parts, read):
    return [item for part in parts for item in read(part.records).tolist()]


def repacked(records, partition_count=1, limit=1 << 20):
    """Each batch that `pack` makes, with its rows as the library reads them."""
    for packed in pack(records, partition_count, limit):
        last = packed.n_records - 1
        times = packed.base_timestamp, packed.max_timestamp
        header = HEADER.pack(0, 0, 0, 2, 0, 0, last, *times, -1, -1, -1, packed.n_records)
        read = list(DefaultRecordBatch(header + packed.body))
        assert [each.offset for each in read] == list(range(packed.n_records))
        assert max(each.timestamp for each in read) == packed.max_timestamp
        yield packed, [(each.timestamp, each.key, each.value, each.headers) for each in read]


@given(st.lists(rows, min_size=1, max_size=3), st.sampled_from(CODECS), sizes, sizes)
def test_records_survive_unpacking_and_packing(batches_of_rows, codec, slice_bytes, piece_bytes):
    fetched = b"".join(encoded(each, 1000 * n, codec) for n, each in enumerate(batches_of_rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unpacking, "SLICE_BYTES", slice_bytes)
        patch.setattr(compression, "PIECE_BYTES", piece_bytes)
        patch.setattr(compression, "GZIP_INPUT_BYTES", slice_bytes)
        parts = slices(fetched)

    got = [row for part in parts for _, rows in repacked(part.records) for row in rows]
    assert got == [row for each in batches_of_rows for row in each]
    assert [part.next_offsets for part in parts] == [
        {3: part.records.offsets[-1] + 1} for part in parts
    ]


@given(rows, st.data(), st.integers(1, 2000))
def test_reading_starts_at_the_fetch_offset_and_follows_gaps(rows, data, slice_bytes):
    offsets = range(50, 50 + 3 * len(rows), 3)
    start = data.draw(st.integers(50, offsets[-1]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unpacking, "SLICE_BYTES", slice_bytes)
        parts = slices(encoded(rows, base=50, step=3), start)

    assert column(parts, lambda records: records.offsets) == [at for at in offsets if at >= start]
    assert all(part.next_offsets[3] > start for part in parts)


@given(rows, st.integers(1, 4), st.integers(100, 1000))
def test_packing_keeps_each_partitions_order_within_the_size_limit(rows, partition_count, limit):
    records = slices(encoded(rows))[0].records
    records.partitions[:] = records.offsets % 3

    written = {}
    for packed, batch_rows in repacked(records, partition_count, limit):
        assert HEADER.size + len(packed.body) <= limit or packed.n_records == 1
        written.setdefault(packed.partition, []).extend(batch_rows)
    for partition, got in written.items():
        assert got == [row for n, row in enumerate(rows) if n % 3 % partition_count == partition]
    assert sum(map(len, written.values())) == len(rows)


@given(rows)
def test_headers_can_be_dropped_by_prefix_and_added(rows):
    records = slices(encoded(rows))[0].records
    changed = records.headers.without("spamweir-") + Headers.column("n", range(len(rows)))

    for n, (*_, sent) in enumerate(rows):
        kept = [(name.encode(), value or b"") for name, value in sent]
        kept = [pair for pair in kept if not pair[0].lower().startswith(b"spamweir-")]
        assert changed.counts[n] == len(kept) + 1
        assert decode_headers(changed.encoded.tolist()[n]) == dict(kept) | {b"n": b"%d" % n}


def test_aborted_batches_and_markers_only_move_the_offset():
    def batch(base, value, producer, flags=0):
        return encoded([(0, b"\0\0\0\0", value, [])], base, producer=producer, flags=flags)

    fetched = b"".join(
        [
            batch(0, b"aborted", 7),
            batch(1, b"other producer", 8),
            batch(2, b"abort marker", 7, CONTROL),
            batch(3, b"next transaction", 7),
            batch(4, b"commit marker", 7, CONTROL),
        ]
    )
    (part,) = slices(fetched, aborted=[(0, 7)])
    assert part.records.values.tolist() == [b"other producer", b"next transaction"]
    assert part.next_offsets == {3: 5}


def test_the_brokers_append_time_stands_for_every_record():
    fetched = encoded([(5, None, b"a", []), (9, None, b"b", [])], flags=LOG_APPEND_TIME)
    assert slices(fetched)[0].records.timestamps.tolist() == [9, 9]


def test_timestamps_that_a_broker_would_refuse_become_now():
    records = Records.of([b"missing", b"future"])
    now = records.timestamps[0]
    records.timestamps[:] = -1, now + 10**9
    ((_, rows),) = repacked(records)
    assert all(now <= time < now + 10**6 for time, *_ in rows)


@given(rows, st.data())
def test_a_batch_cut_by_the_fetch_size_is_left_for_the_next_fetch(rows, data):
    second = encoded(rows, base=len(rows))
    parts = slices(encoded(rows) + second[: data.draw(st.integers(0, len(second) - 1))])
    assert parts[-1].next_offsets == {3: len(rows)}


@given(rows, st.data())
def test_a_flipped_bit_fails_the_checksum(rows, data):
    fetched = bytearray(encoded(rows))
    fetched[data.draw(st.integers(CRC_COVERS_FROM, len(fetched) - 1))] ^= 1
    with pytest.raises(CorruptRecordError, match="checksum"):
        slices(bytes(fetched))


@given(st.binary(max_size=20), st.integers(0, 5000), sizes, st.sampled_from(CODECS))
def test_decompression_gives_every_byte_in_bounded_pieces(unit, repeats, piece_bytes, codec):
    body = compression.COMPRESSORS[codec](unit * repeats)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compression, "PIECE_BYTES", piece_bytes)
        pieces = list(compression.decompress(codec, body))
    assert b"".join(pieces) == unit * repeats
    assert all(0 < len(piece) <= piece_bytes for piece in pieces)


def test_gzip_in_several_members_and_snappy_with_no_framing_are_read():
    bodies = {GZIP: gzip.compress(b"a") + gzip.compress(b"b"), SNAPPY: snappy.compress(b"ab")}
    assert [b"".join(compression.decompress(*each)) for each in bodies.items()] == [b"ab"] * 2


def outcomes(parts):
    """Each record's offset and size, or the offsets and the reason of those that were not read."""
    for records, _ in parts:
        if records.unread:
            yield records.offsets[0], records.unread.last_offset, records.unread.reason
        else:
            yield from zip(records.offsets, records.values.lengths, strict=True)


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(unpacking, "SLICE_BYTES", 2000)
    monkeypatch.setattr(unpacking, "MAX_RECORD_BYTES", 5000)
    monkeypatch.setattr(unpacking, "MAX_DECOMPRESSED_BATCH_BYTES", 20_000)


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("codec", [GZIP, SNAPPY, LZ4, ZSTD])
def test_only_what_is_past_a_limit_stays_unread_and_it_keeps_its_batch(codec):
    lengths = [10, 9000, 4000, 10, 9000, 10]
    fetched = encoded([(0, None, bytes(each), []) for each in lengths], base=20, codec=codec)
    expected = [(20, 10), (21, 21, "too_large"), (22, 4000), (23, 10), (24, 25, "too_large")]

    assert list(outcomes(slices(fetched))) == expected
    assert {part.records.unread.batch for part in slices(fetched)[1::3]} == {fetched}
    assert slices(fetched)[-1].next_offsets == {3: 26}
    assert list(outcomes(slices(fetched, 22))) == expected[2:]
    assert list(outcomes(slices(fetched, 25))) == [(25, 25, "too_large")]


@pytest.mark.usefixtures("small_limits")
def test_a_record_that_was_stored_at_its_full_size_is_read():
    assert list(outcomes(slices(encoded([(0, None, bytes(9000), [])])))) == [(0, 9000)]


@pytest.mark.parametrize("codec", CODECS)
def test_a_malformed_batch_with_a_good_checksum_holds_up_no_other(codec):
    rows = [(0, None, bytes(100), [])] * 2
    damaged = bytearray(encoded(rows, base=2, codec=codec))
    damaged[HEADER.size : HEADER.size + 30] = b"\xff" * 30
    struct.pack_into(">i", damaged, BASE_OFFSET_BYTES, len(damaged) - LENGTH_ENDS_AT)
    parts = slices(encoded(rows, codec=codec) + signed(damaged) + encoded(rows, 4, codec))

    assert list(outcomes(parts)) == [(0, 100), (1, 100), (2, 3, "corrupt"), (4, 100), (5, 100)]


@settings(max_examples=500)
@given(rows, st.data(), st.sampled_from(CODECS), st.integers(1, 500))
def test_damaged_records_are_refused_or_stay_in_bounds(rows, data, codec, slice_bytes):
    body = bytearray(encoded(rows, codec=codec)[HEADER.size :])
    for at, byte in data.draw(
        st.dictionaries(st.integers(0, len(body) - 1), st.integers(0, 255))
    ).items():
        body[at] = byte
    count = data.draw(st.just(len(rows)) | st.integers(-2, 2**31))
    batch = Batch(0, 0, 0, 0, len(rows), 0, False, codec, count, bytes(body))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unpacking, "SLICE_BYTES", slice_bytes)
        for records, _ in unpack("topic", [batch]):
            for spans in (records.keys, records.values, records.headers.encoded):
                assert np.all(
                    (spans.starts >= 0) & (spans.starts + spans.sizes <= len(spans.buffer))
                )
            records.headers.without("a")
            assert sum(packed.n_records for packed in pack(records, 1, 999)) == len(records)


@settings(max_examples=500)
@given(rows, st.dictionaries(st.integers(BASE_OFFSET_BYTES, HEADER.size - 1), st.integers(0, 255)))
def test_a_damaged_header_is_refused_or_gives_only_what_was_sent(rows, damage):
    fetched = bytearray(encoded(rows))
    for at, byte in damage.items():
        fetched[at] = byte

    with contextlib.suppress(CorruptRecordError, UserError):
        read = [part for part in slices(signed(fetched)) if not part.records.unread]
        values = column(read, lambda records: records.values)
        assert values in ([], [value for _, _, value, _ in rows])


@pytest.mark.parametrize("length", range(-12, HEADER.size - 12, 12))
def test_a_batch_that_is_shorter_than_its_header_is_refused(length):
    fetched = bytearray(encoded([(0, None, b"a", [])]))
    struct.pack_into(">i", fetched, BASE_OFFSET_BYTES, length)
    with pytest.raises(CorruptRecordError, match="shorter than its header"):
        slices(bytes(fetched))


def test_an_old_record_format_is_refused_with_its_place():
    old = LegacyRecordBatchBuilder(1, NONE, 1 << 20)
    old.append(7, 0, None, b"hello")
    with pytest.raises(UserError, match=r"topic, partition 3, offset 7 .*Kafka 0\.11.*\.$"):
        slices(bytes(old.build()))


def peak_bytes_to_unpack(fetched, limit, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_RECORD_BYTES", limit)
    slices(encoded([(0, None, bytes(MIB), [])]))  # Loading the kernels takes memory too.
    held = list(committed_batches(fetched, SOURCE, 0, ()))  # As a poll holds them.
    tracemalloc.start()
    try:
        assert sum(len(records) for records, _ in unpack("topic", held))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("codec", [GZIP, LZ4, ZSTD])
def test_a_bomb_takes_no_more_memory_than_the_limit_allows(codec, monkeypatch):
    bomb = encoded([(0, None, bytes(32 * MIB), [])], codec=codec)

    assert peak_bytes_to_unpack(bomb, 2 * MIB, monkeypatch) < 8 * MIB


@pytest.mark.parametrize("codec", [GZIP, SNAPPY, LZ4, ZSTD])
def test_a_large_batch_of_small_records_is_never_in_memory_at_once(codec, monkeypatch):
    batch = encoded([(0, None, bytes(10_000), [])] * 4000, codec=codec)

    assert peak_bytes_to_unpack(batch, 2 * MIB, monkeypatch) < 10 * MIB


@pytest.mark.parametrize("size", [MIB, 16 * MIB])
def test_memory_is_linear_in_a_batch_and_does_not_add_up_over_a_fetch(size, monkeypatch):
    batch = encoded([(0, None, bytes(size), [])], codec=ZSTD)

    assert peak_bytes_to_unpack(batch * 16, 2 * size, monkeypatch) < 8 * size
