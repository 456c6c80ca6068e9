import bz2
import gzip
import io
import tarfile
import zipfile
from contextlib import suppress

import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from hypothesis import given
from hypothesis import strategies as st

from spamweir.errors import UserError

CSV = b"text,label\nwin now,spam\nsee you,ham\n"
EXPECTED = [("win now", True), ("see you", False)]


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("rows.csv"))
    return file.getvalue()


def parquet(repeats=1):
    columns = {
        "id": Array(list(range(2 * repeats)), DataType.int64()),
        "text": Array(["win now", "see you"] * repeats, DataType.string()),
        "label": Array([1.0, 0.0] * repeats, DataType.float64()),
    }
    write_parquet(Table.from_pydict(columns), file := io.BytesIO(), compression="snappy")
    return file.getvalue()


PACKED = {
    "rows.csv.gz": gzip.compress(CSV, mtime=0),
    "no-suffix": gzip.compress(CSV[:15], mtime=0) + gzip.compress(CSV[15:], mtime=0),
    "one.zip": zipped({"rows.csv": CSV, "__MACOSX/._rows.csv": b"\0\5"}),
    "readme.zip": zipped({"Collection": "spam\twin now\nham\tsee you\n", "readme": "About it\n"}),
    "spam.zip": zipped({"spam/a/spam.txt": "win now\n", "spam/b/ham.txt": "see you\n"}),
    "windows.zip": zipped({"mail\\junk\\1": "win now", "mail\\normal\\1": "see you"}),
    "trec.zip": zipped(
        {
            "trec/full/index": "spam ../data/2\nham ../data/1\n",
            "trec/data/1": "Subject: see you\n\n",
            "trec/data/2": "Subject: win now\n\n",
        }
    ),
    "rows.parquet": parquet(),
    "parts.zip": zipped({"part-0.parquet": parquet(), "_SUCCESS": ""}),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_file_reads_like_a_plain_one(rows, name):
    assert rows(PACKED[name], name) == EXPECTED


def test_parquet_is_read_past_its_first_batch(messages):
    assert messages(parquet(600), "rows") == [(EXPECTED[i % 2][0], i) for i in range(1200)]


@pytest.mark.parametrize("name", ["rows.csv.gz", "one.zip", "rows.parquet"])
def test_a_file_past_the_limit_or_cut_short_is_refused(rows, monkeypatch, name):
    with pytest.raises(UserError, match="cannot be opened as"):
        rows(PACKED[name][:-9], name)
    monkeypatch.setattr("spamweir.datasets.archives.MAX_UNPACKED_BYTES", 35)
    with pytest.raises(UserError, match="unpacks to over 35 bytes"):
        rows(PACKED[name], name)


@given(st.sampled_from(sorted(PACKED)), st.integers(0, 2000), st.integers(0, 255))
def test_a_damaged_file_is_read_or_clearly_refused(rows, name, position, byte):
    content = bytearray(PACKED[name])
    content[position % len(content)] = byte
    with suppress(UserError):
        assert all(type(text) is str for text, _ in rows(bytes(content), name))


OTHERS = {
    "pdf": b"%PDF-1.7\n\0",
    "sqlite": b"SQLite format 3\0\x10\0",
    "bzip2": bz2.compress(CSV),
    "tar": gzip.compress(tarred()),
    "XML": b'<?xml version="1.0"?>\n<smses><sms body="hi"/></smses>',
    "HTML": b"<!DOCTYPE html>\n<title>Not found</title>",
    "ARFF": b"% SMS\n\n@RELATION sms\n@data\n'hi',ham\n",
    "SQL": b"-- A dump\nINSERT INTO sms VALUES ('ham', 'hi');\n",
    "docx": zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": "<document/>"}),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_any_other_format_is_named(rows, messages, kind):
    for read in (rows, messages):
        with pytest.raises(UserError, match=f" is .*{kind}"):
            read(OTHERS[kind], "a.docx" if kind == "docx" else "spam")
