import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamweir.errors import UserError
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.tokens import FEATURES_VERSION
from spamweir.messages import Message
from spamweir.store.lessons import (
    Forgotten,
    Lesson,
    TrafficSample,
    Vote,
    decode_entry,
    encode_entry,
    lesson_key,
    storable,
    storable_reporter,
)

ANY_TEXT = st.text(st.characters(codec=None, exclude_categories=()))
LESSON = Lesson("hi", "spam", 0.5, (Vote("ana", "spam", 7, "user", 0.5),))
TRAFFIC = TrafficSample(b"\1\0\0\0\2\0\0\0", b"\3\24", 20, 0.25, 5.0, 7, FEATURES_VERSION)
ENTRIES = [LESSON, TRAFFIC, Forgotten(None, -(2**63), 7), Forgotten(b"hash", 1, 2)]


@pytest.mark.parametrize("entry", ENTRIES)
def test_every_kind_of_entry_survives_encoding(entry):
    assert decode_entry(encode_entry(entry)) == entry


@given(ANY_TEXT, ANY_TEXT)
def test_any_text_and_reporter_can_be_stored(text, reporter):
    vote = Vote(storable_reporter(reporter), "ham", 0, "user")
    lesson = Lesson(storable(Message(text)).text, "ham", 0.0, (vote,))
    assert decode_entry(encode_entry(lesson)) == lesson
    assert storable(lesson.message) == lesson.message


@pytest.mark.parametrize(
    ("name", "is_kept"),
    [("Zoë 李", True), ("\U0001fae8 new in 15", True), ("\U0001faea new in 17", True)]
    + [(f"é{unprintable}", False) for unprintable in "\n\x85\xa0\u202e\u2028\ue000\uffff"],
)
def test_every_python_keeps_the_same_reporters_names(name, is_kept):
    assert (storable_reporter(name) == name) == is_kept


def test_keys_never_change():
    assert lesson_key(Message("hi")).hex() == "4c8cc39ac9c664b3691c9d12d36ae55577"


def test_a_newer_format_is_refused():
    with pytest.raises(UserError, match="format 2"):
        decode_entry(b"\2" + encode_entry(LESSON)[1:])


@pytest.mark.parametrize(
    "value",
    [
        b"",
        b'\1{"text": "hi"}',
        encode_entry(LESSON)[:-1],
        encode_entry(LESSON).replace(b"hi", b"\xff\xfe"),
        encode_entry(Lesson("hi", "spam", 0.5, ())),
        encode_entry(Lesson("hi", "spam", float("nan"), LESSON.votes)),
        encode_entry(Lesson("hi", "spam", -1.0, LESSON.votes)),
        encode_entry(TRAFFIC).replace(b"\2\0\0\0", N_BUCKETS.to_bytes(4, "little")),
        encode_entry(TRAFFIC).replace(b"\2\0\0\0", b"\1\0\0\0"),
        encode_entry(TRAFFIC).replace(b"\xc4\2\3\24", b"\xc4\1\3"),
        b"\1\x96" + encode_entry(LESSON)[2:] + b"\x91" * 10_000_000 + b"\0",  # Past any stack.
    ],
    ids=lambda value: value[:8].hex(),
)
def test_a_damaged_entry_is_refused(value):
    with pytest.raises(UserError, match="damaged"):
        decode_entry(value)


@settings(max_examples=1500)
@given(st.sampled_from(ENTRIES), st.integers(1, 80), st.integers(0, 4), st.binary(max_size=9))
def test_a_mutated_entry_is_refused_or_sound(original, at, cut, inserted):
    value = encode_entry(original)
    at %= len(value)
    entry = None
    with contextlib.suppress(UserError):
        entry = decode_entry(value[:at] + inserted + value[at + cut :])
    if entry is not None:
        assert decode_entry(encode_entry(entry)) == entry
    if isinstance(entry, TrafficSample) and entry.usable:
        buckets = np.frombuffer(entry.buckets, "<u4")
        assert len(buckets) == len(entry.tallies)
        assert all(0 <= bucket < N_BUCKETS for bucket in buckets)
