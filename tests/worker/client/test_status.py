import pytest

from spamweir.reports import DAY
from spamweir.store.lessons import Lesson, Vote
from spamweir_worker.client.status import HOUR, check_held, check_readable
from spamweir_worker.formats.read_history import ReadHistory

NOW = 100 * DAY


def reports(count, age, held):
    """Their own timestamps are long ago, which must not hide them."""
    return [Vote("u", "ham", 1, "user", received=NOW - age, held=held)] * count


@pytest.mark.parametrize(
    ("votes", "has_fix", "has_note"),
    [
        (reports(50, 0, False), False, False),
        (reports(3, 0, True), False, True),
        (reports(50, 0, True) + reports(1000, 0, False), False, True),
        (reports(50, 2 * HOUR, True), True, False),
        (reports(50, 0, True) + reports(1000, 2 * HOUR, False), True, False),
        (reports(50, 2 * DAY, True), False, False),
    ],
    ids=["none", "a handful", "a few percent", "a flood", "a burst on a busy day", "long ago"],
)
def test_only_a_recent_flood_of_held_reports_needs_a_fix(votes, has_fix, has_note):
    entries = {b"%d" % n: Lesson("text", "ham", 0, (vote,)) for n, vote in enumerate(votes)}
    result = check_held(entries, NOW)
    assert (bool(result.fix), bool(result.note)) == (has_fix, has_note)


@pytest.mark.parametrize(
    ("history", "has_fix", "has_note"),
    [
        (ReadHistory(), False, False),
        (ReadHistory(unreadable={"not_json": 1}), True, False),
        (ReadHistory(has_read=True, unreadable={"no_text": 3}), False, True),
        (ReadHistory(has_read=True, unreadable={"no_text": 3, "newer": 20}), True, False),
    ],
    ids=["new", "never read", "a few photos", "a reason of a newer release"],
)
def test_unreadable_messages_need_a_fix_unless_they_are_few(history, has_fix, has_note):
    result = check_readable(history)
    assert (bool(result.fix), bool(result.note)) == (has_fix, has_note)
