"""Finding lessons by their text and their reports."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from spamweir.reports import Label
from spamweir.store.lessons import Entry, Lesson, Origin, Vote, lessons_in
from spamweir.text.glyphs import without_padding


class Found(NamedTuple):
    key: bytes
    lesson: Lesson
    latest: Vote
    """The newest of its votes that match."""


def search_lessons(
    entries: Mapping[bytes, Entry], sought: str, label: Label | None, origin: Origin | None
) -> list[Found]:
    """The lessons that contain `sought` and have a vote of that label and origin, newest first."""
    pattern, found = pattern_for(sought), []
    for key, lesson in lessons_in(entries).items():
        votes = [
            it for it in lesson.votes if label in (None, it.label) and origin in (None, it.origin)
        ]
        if votes and (not sought or pattern.search(on_one_line(lesson.text))):
            found.append(Found(key, lesson, max(votes, key=lambda vote: vote.learned_at)))
    return sorted(found, key=lambda each: -each.latest.learned_at)


def on_one_line(text: str) -> str:
    """The text as a listing shows it, with no invisible padding and with single spaces."""
    return " ".join(without_padding(text).split())


def pattern_for(sought: str) -> re.Pattern[str]:
    """Matches these very characters, in any letter case, in a text that is `on_one_line`."""
    return re.compile(re.escape(on_one_line(sought)), re.IGNORECASE)
