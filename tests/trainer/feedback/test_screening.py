"""What one reporter may teach: the weekly allowance, the guard set, and held reports."""

import pytest

from spamweir.config import CONFIG
from spamweir.feedback.accounts import WEEK
from spamweir.messages import Message
from spamweir.model.verdicts import Budget
from spamweir.reports import Report
from spamweir.store.summary import summarise
from tests.trainer.feedback.harness import HAM_PARTS, SPAM_PARTS, START, Cluster, code, written

# Texts that share no feature with the seeds, and so can do them no harm.
NOVEL = [chr(0x4E00 + 7 * number) * 3 + chr(0x4E01 + 7 * number) for number in range(100)]
UNSEEN_SPAM = written(SPAM_PARTS, 200, seed=1)


def flood(cluster, reporter, texts, label, now=None):
    reports = [Report(Message(text), label, reporter, START) for text in texts]
    return [receipt.outcome for receipt in cluster.take(reports, now)]


def test_the_weekly_allowance_goes_by_the_learners_clock(cluster):
    reports = [Report(Message(text), "spam", "ana", n * WEEK) for n, text in enumerate(NOVEL)]
    assert cluster.take(reports)[-1].outcome == "limited"
    assert summarise(cluster.store).top_reporters == [("ana", CONFIG.weekly_allowance)]
    assert flood(cluster, "ana", ["one more"], "spam", now=START + WEEK) == ["learned"]


def test_the_allowance_is_each_reporters_own_and_survives_a_change_of_learner(cluster):
    flood(cluster, "ana", NOVEL, "spam")
    successor = Cluster(cluster.entries)
    assert successor.report("one more", "spam", "ana") == "limited"
    assert successor.report("one more", "spam", "bo") == "learned"
    assert successor.report(NOVEL[0], "retract", "ana") == "retracted"


@pytest.mark.parametrize(("label", "last"), [("spam", "learned"), ("ham", "limited")])
def test_anonymous_reports_share_one_allowance_for_ham_and_have_none_for_spam(label, last):
    assert flood(Cluster(), None, NOVEL, label)[-1] == last


def test_the_operator_has_no_allowance(cluster):
    receipts = cluster.take([Report(Message(text), "ham", None, START, True) for text in NOVEL])
    assert {receipt.outcome for receipt in receipts} == {"learned"}


def test_one_reporter_cannot_vote_down_many_lessons(cluster):
    cluster.crowd(NOVEL, "spam")
    taught = sum(cluster.lesson(text).weight for text in NOVEL)
    flood(cluster, "liar", NOVEL, "ham")
    assert sum(cluster.lesson(text).weight for text in NOVEL) > taught - 3


@pytest.mark.parametrize("reporter", ["liar", None])
def test_harmful_reports_are_held_and_teach_nothing(cluster, reporter):
    outcomes = flood(cluster, reporter, UNSEEN_SPAM[:100], "ham")
    assert outcomes[-1] == "held"
    assert summarise(cluster.store).held == [(reporter, outcomes.count("held"))]
    assert cluster.verdicts(UNSEEN_SPAM[100:]) == {"spam"}


def test_after_a_held_report_the_rest_of_that_reporters_week_is_held(cluster):
    flood(cluster, "liar", UNSEEN_SPAM, "ham")
    successor = Cluster(cluster.entries)
    assert successor.report(NOVEL[0], "spam", "liar") == "held"
    assert flood(successor, "liar", [written(HAM_PARTS, 1, 9)[0]], "ham", START + WEEK) != ["held"]


def test_the_operator_accepts_the_held_reports_of_whom_they_name(cluster):
    cluster.report(code(50), "ham", operator=True)
    for number, reporter in enumerate(["ana", "bo", None], 51):
        assert cluster.report(code(number), "spam", reporter) == "held"

    assert cluster.accept(reporter="ana") == cluster.accept(anonymous=True) == 1
    assert summarise(cluster.store).held == [("bo", 1)]
    assert cluster.lesson(code(51)).weight > 0 == cluster.lesson(code(52)).weight


def test_a_replayed_accept_spares_reports_that_were_held_later(cluster):
    cluster.report(code(50), "ham", operator=True)
    sent = cluster.now()
    cluster.report(code(51), "spam", "ana")
    assert cluster.policy.accept(now=sent) == 0


def test_forgetting_a_reporter_drops_their_held_reports(cluster):
    flood(cluster, "liar", UNSEEN_SPAM, "ham")
    cluster.forget(reporter="liar")
    assert summarise(cluster.store).held == []


def test_accepting_a_report_overrides_its_reporters_allowance(cluster):
    flood(cluster, "ana", UNSEEN_SPAM[:5], "ham")
    flood(cluster, "ana", NOVEL[:9], "spam")
    cluster.accept()
    assert all(cluster.lesson(text).weight for text in NOVEL[:9])


def test_a_vote_cannot_slip_past_the_guard_by_losing_until_its_opponents_retract(cluster):
    for number, text in enumerate(UNSEEN_SPAM[:8]):
        cluster.crowd([text] * 2, "spam")
        cluster.report(text, "ham", f"liar {number}")
        cluster.crowd([text] * 2, "retract")
    assert cluster.verdicts(UNSEEN_SPAM[100:]) == {"spam"}


def test_retracting_and_resending_in_one_batch_earns_no_second_allowance(cluster):
    good, sent = written(HAM_PARTS, 400, seed=1), []
    for start in range(0, 300, 25):
        new = [Report(Message(text), "spam", None, START) for text in good[start : start + 25]]
        cluster.take([*(Report(it.message, "retract", None, START) for it in sent), *new, *sent])
        sent += new
    harm = sum(vote.harm for lesson in cluster.lessons().values() for vote in lesson.votes)
    assert harm <= CONFIG.pooled_harm_allowance
    assert "spam" not in cluster.verdicts(good[300:])


def test_with_no_seeds_anonymous_reports_wait_for_the_counterweight():
    cluster, good = Cluster(), written(HAM_PARTS, 1000, seed=1)
    cluster.policy.offer(good[:600])
    cluster.crowd(UNSEEN_SPAM, "spam")
    assert flood(cluster, None, good[600:900], "spam")[-1] == "held"
    assert "spam" not in cluster.verdicts(good[900:])


def test_held_reports_make_no_quorum(cluster):
    for name in ("ana", "bo"):
        flood(cluster, name, UNSEEN_SPAM, "ham")
        assert cluster.report(NOVEL[0], "spam", name) == "held"
    cluster.report(NOVEL[0], "spam", "chen")
    assert not any(vote.boost for vote in cluster.lesson(NOVEL[0]).votes)


def test_a_threshold_of_one_does_not_turn_the_guard_off(seeds):
    cluster = Cluster(seeds, budget=Budget(fixed_threshold=1))
    assert "held" in flood(cluster, None, written(HAM_PARTS, 300, seed=1), "spam")
