import pytest

from spamweir.errors import UserError
from spamweir.messages import Message
from spamweir.reports import Report
from spamweir.store.lessons import encode_entry
from spamweir.store.summary import summarise
from tests.trainer.feedback.harness import HAM_PARTS, START, Cluster, campaign, code, written

PROBES = [campaign(9), code(99), *written(HAM_PARTS, 5, seed=3)]


def stored(cluster):
    return b"".join(key + encode_entry(entry) for key, entry in cluster.entries.items())


@pytest.mark.parametrize("name", ["mallory", "mallory" * 100, "mallory\ud800"])
def test_forgetting_a_reporter_undoes_their_reports_and_keeps_no_trace(cluster, name):
    before = cluster.scores(PROBES).tolist()
    cluster.report(campaign(0), "spam", name)
    cluster.report(campaign(1), "spam", name)
    assert b"parcel" in stored(cluster)
    assert cluster.forget(reporter=name) == 2
    assert cluster.scores(PROBES).tolist() == before
    assert b"parcel" not in stored(cluster)
    assert b"mallory" not in stored(cluster)


def test_other_reporters_votes_stay(cluster):
    cluster.crowd([campaign(0)] * 2, "spam")
    cluster.forget(reporter="user 0")
    assert [vote.reporter for vote in cluster.lesson(campaign(0)).votes] == ["user 1"]


def test_forgetting_a_period_rolls_back_its_reports_and_their_counterweight(cluster):
    cluster.policy.offer(written(HAM_PARTS, 500, seed=1))
    cluster.report(campaign(0), "spam", "ana")
    before, since = cluster.scores(PROBES).tolist(), cluster.now()
    cluster.crowd(written(HAM_PARTS, 20, seed=2), "spam")
    cluster.report(code(50), "spam", operator=True)
    assert summarise(cluster.store).traffic_messages
    assert cluster.forget(since=since) == 21
    assert cluster.scores(PROBES).tolist() == before


def test_a_forgotten_report_that_arrives_late_is_not_learned_but_a_new_one_is(cluster):
    sent = cluster.now()
    cluster.forget(reporter="mallory")
    successor = Cluster(cluster.entries)
    assert successor.report(campaign(0), "spam", "mallory", time=sent) == "retracted"
    assert successor.report(campaign(0), "spam", "mallory", time=sent + 1000) == "learned"


def test_a_report_from_a_fast_clock_is_forgotten_too(cluster):
    cluster.report(campaign(0), "spam", "mallory", time=START + 5000)
    assert cluster.forget(reporter="mallory") == 1


def test_a_replayed_forget_spares_later_reports(cluster):
    cluster.policy.forget(since=START, now=START + 10)
    cluster.take([Report(Message(campaign(0)), "spam", "ana", START + 20)])
    assert cluster.policy.forget(since=START, now=START + 10) == 0


def test_forget_needs_a_reporter_or_a_time(cluster):
    with pytest.raises(UserError, match="whose reports"):
        cluster.forget()


@pytest.mark.parametrize("whose", [{"reporter": "mallory"}, {"since": START}])
def test_restoring_an_older_export_does_not_bring_forgotten_texts_back(cluster, whose):
    cluster.report(campaign(0), "spam", "mallory")
    export = cluster.entries
    cluster.forget(**whose)
    cluster.restore(export)
    assert b"parcel" not in stored(cluster)


def test_restore_gives_identical_scores_in_an_empty_cluster_and_in_a_running_one(cluster):
    cluster.crowd(written(HAM_PARTS, 20, seed=2), "spam")
    cluster.policy.offer(written(HAM_PARTS, 50, seed=1))
    cluster.settle()
    export, scores = cluster.entries, cluster.scores(PROBES).tolist()
    cluster.report(code(99), "spam", operator=True)
    for target in (Cluster(), cluster):
        target.restore(export)
        target.policy.offer(written(HAM_PARTS, 500, seed=4))
        target.settle()
        assert target.entries == export
        assert target.scores(PROBES).tolist() == scores


def test_a_backdated_report_is_forgotten_by_when_it_was_received(cluster):
    since = cluster.now()
    cluster.report(campaign(0), "spam", "mallory", time=1)
    assert cluster.forget(since=since) == 1
