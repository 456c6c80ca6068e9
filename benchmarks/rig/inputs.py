"""Input for the benchmarks: as many different messages as wanted, made from a corpus."""

import quopri
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

encode = msgspec.json.encode

# Turns a message's number and text into a record's value.
Shape = Callable[[int, str], bytes]

MAIL_BYTES = range(1000, 3001)
MAIL = """\
Received: from mail.example.net (mail.example.net [192.0.2.7]) by mx.example.com with ESMTPS
From: Sender <sender{number}@example.net>
To: reader@example.com
Subject: Message {number}
Date: Tue, 5 Mar 2024 09:30:00 +0000
Message-ID: <{number}@example.net>
MIME-Version: 1.0
Content-Type: multipart/alternative; boundary=part

--part
Content-Type: text/plain; charset=utf-8
Content-Transfer-Encoding: quoted-printable

{body}
--part
Content-Type: text/html; charset=utf-8
Content-Transfer-Encoding: quoted-printable

<html><body><p>{body}</p></body></html>
--part--
"""


class Row(msgspec.Struct):
    text: str
    label: str


def flat(number: int, text: str) -> bytes:
    return encode({"id": f"m{number}", "text": text})


def nested(number: int, text: str) -> bytes:
    content = {"title": text[:20], "body": text[20:]}
    return encode({"id": f"m{number}", "user": {"name": "u1", "age": 40}, "content": content})


def raw_mail(number: int, text: str) -> bytes:
    return MAIL.format(number=number, body=quopri.encodestring(text.encode()).decode()).encode()


def tenth_unreadable(number: int, text: str) -> bytes:
    return flat(number, text)[: -1 if number % 10 == 9 else None]


@dataclass(frozen=True)
class Backlog:
    """A topic's content, and how its producer wrote it."""

    corpus: str = "sms_en"
    size: int = 1_000_000
    shape: Shape = flat
    partitions: int = 4
    codec: str = "none"
    records_a_batch: int = 1000
    headers: tuple[tuple[str, bytes], ...] = ()

    def readable(self, records: int) -> int:
        """How many of the first `records` must get a verdict."""
        return records - records // 10 if self.shape is tenth_unreadable else records


def read_rows(corpus: Path) -> list[Row]:
    return msgspec.json.Decoder(Row).decode_lines(corpus.read_bytes())


def spliced(corpus: Path) -> Iterator[tuple[str, str]]:
    rows = read_rows(corpus)
    if corpus.stem.startswith("email"):
        rows = [row for row in rows if len(row.text.encode()) in MAIL_BYTES]
    return splice(rows)


def splice(rows: list[Row]) -> Iterator[tuple[str, str]]:
    """Endless texts with their labels, each the halves of two rows that share a label."""
    heads = [(row.text[: len(row.text) // 2], row.label) for row in rows]
    tails: dict[str, list[str]] = {"spam": [], "ham": []}
    for row in rows:
        tails[row.label].append(row.text[len(row.text) // 2 :])
    draw = random.Random(0).random
    while True:
        for head, label in heads:
            choices = tails[label]
            yield head + choices[int(draw() * len(choices))], label
