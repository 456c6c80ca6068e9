from hypothesis import given
from hypothesis import strategies as st

from spamweir.store.lessons import Lesson, Vote
from spamweir.store.search import search_lessons

ENTRIES = {
    b"old": Lesson("Call  1.5\u200b0 NOW", "spam", 1, (Vote(None, "spam", 1, "seed"),)),
    b"new": Lesson(
        "call 1x50", "ham", 1, (Vote(None, "ham", 2, "operator"), Vote("u1", "spam", 3, "user"))
    ),
}


def found(sought="", label=None, origin=None):
    return [(key, latest.time) for key, _, latest in search_lessons(ENTRIES, sought, label, origin)]


def test_text_is_sought_as_it_reads_and_is_no_pattern():
    assert found("CALL") == [(b"new", 3), (b"old", 1)]
    assert found("call 1.50 now") == found("1.50") == [(b"old", 1)]


def test_label_and_origin_are_those_of_one_report():
    assert found(label="ham") == [(b"new", 2)]
    assert found(label="ham", origin="user") == []


@given(st.text())
def test_any_text_finds_its_own_lesson(text):
    entries = {b"key": Lesson(text, "ham", 1, (Vote(None, "ham", 1, "seed"),))}
    assert search_lessons(entries, text, None, None)
