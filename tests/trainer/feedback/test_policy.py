"""What must hold for any stream of reports, and across a crash."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamweir import SpamFilter
from spamweir.feedback import Policy
from spamweir.messages import Message
from spamweir.reports import Report
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Lesson, lesson_key
from tests.trainer.feedback.harness import HAM_PARTS, START, Cluster, campaign, code, written

TEXTS = [campaign(0), campaign(1), code(50), "免费领取", "\ud800"]
REPORTS = st.lists(
    st.builds(
        Report,
        st.sampled_from(TEXTS).map(Message),
        st.sampled_from(["spam", "ham", "retract"]),
        st.sampled_from([None, "ana", "bo", "chen"]),
        st.integers(START, START + 3),
        st.sampled_from([False, False, False, True]),
    ),
    min_size=3,
    max_size=25,
    # A reporter's opposing reports with one timestamp are each the latest, and are weighed anew.
    unique_by=lambda it: (it.message, it.operator or it.reporter, it.time),
)


def policy_on(entries):
    return Policy(LessonStore(entries.items()))


def applied(entries, changes):
    return {key: entry for key, entry in {**entries, **dict(changes)}.items() if entry}


def words(entries):
    """Who said what, leaving out the weights."""
    lessons = (entry for entry in entries.values() if isinstance(entry, Lesson))
    return {(each.text, v.reporter, v.origin, v.label) for each in lessons for v in each.votes}


@settings(max_examples=15)
@given(reports=REPORTS)
def test_learner_replica_and_successor_agree(seeds, reports):
    cluster = Cluster(seeds)
    cluster.policy.offer(written(HAM_PARTS, 200, seed=1))
    cluster.take(reports[:2])
    cluster.take(reports[2:])
    scores = cluster.scores(TEXTS).tolist()
    assert Cluster(cluster.entries).scores(TEXTS).tolist() == scores
    assert cluster.policy.store.model.scorer().score(TEXTS).tolist() == scores
    assert Cluster(cluster.entries).threshold == cluster.threshold
    assert SpamFilter.from_entries(cluster.entries).thresholds_.spam == cluster.threshold


@settings(max_examples=60)
@given(reports=REPORTS, written_before_crash=st.integers(0, len(TEXTS)))
def test_replayed_reports_keep_what_was_written_and_finish_the_rest(
    seeds, reports, written_before_crash
):
    first = policy_on(seeds)
    first.take(reports, START)
    changes = first.drain()
    prefix = changes[:written_before_crash]
    second = policy_on(applied(seeds, prefix))
    second.take(reports, START)
    rest = second.drain()
    assert not dict(rest).keys() & dict(prefix).keys()
    assert words(applied(seeds, prefix + rest)) == words(applied(seeds, changes))


@pytest.mark.parametrize("command", ["forget", "erase", "restore"])
def test_a_replayed_command_finishes_from_any_prefix(cluster, seeds, command):
    def run(entries):
        policy = policy_on(entries)
        if command == "forget":
            policy.forget(since=START, now=START + 1000)
        elif command == "erase":
            policy.erase([lesson_key(Message(campaign(n))) for n in (0, 1)], now=START + 1000)
        else:
            policy.restore(seeds)
        return policy.drain()

    cluster.crowd([campaign(0), campaign(0), campaign(1), code(1), code(50)], "spam")
    changes = run(cluster.entries)
    assert len(changes) >= 4
    for cut in range(len(changes) + 1):
        assert dict(run(applied(cluster.entries, changes[:cut]))) == dict(changes[cut:])


def test_an_idle_policy_writes_nothing(cluster):
    cluster.crowd([campaign(number) for number in range(30)], "spam")
    for policy in (cluster.policy, policy_on(cluster.entries)):
        for second in range(5):
            policy.settle(START + 1000 * second)
        assert policy.drain() == []
