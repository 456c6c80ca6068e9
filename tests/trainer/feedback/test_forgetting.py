import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamweir.errors import UserError
from spamweir.feedback.locating import lesson_keys, sample_keys
from spamweir.messages import Message, digest
from spamweir.reports import Report
from spamweir.store.lessons import (
    MAX_TEXT_CHARACTERS,
    Forgotten,
    Lesson,
    Vote,
    encode_entry,
    lesson_key,
)
from spamweir.store.summary import summarise
from tests.trainer.feedback.harness import (
    HAM_PARTS,
    SPAM_PARTS,
    START,
    Cluster,
    campaign,
    code,
    written,
)

PROBES = [campaign(9), code(99), *written(HAM_PARTS, 5, seed=3)]


def stored(cluster):
    return b"".join(key + encode_entry(entry) for key, entry in cluster.entries.items())


def erase(cluster, text):
    messages = [Message(text)]
    keys = lesson_keys(cluster.entries, messages) | sample_keys(cluster.entries, messages)
    erased = cluster.policy.erase(sorted(keys), now=cluster.now())
    cluster.settle()
    return erased


def seed(cluster, text, label):
    report = Report(Message(text), label, time=cluster.now(), operator=True, seed=True)
    return cluster.take([report])[0].outcome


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


def test_a_name_that_an_earlier_release_hashed_is_forgotten_for_good(cluster):
    name = "mallory \U0001fae8"
    cluster.report(campaign(0), "spam", digest(name).hex())
    cluster.report(campaign(1), "spam", name)
    backup = dict(cluster.entries)
    assert cluster.forget(reporter=name) == 2
    cluster.restore(backup)
    assert b"parcel" not in stored(cluster)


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
    assert cluster.forget(since=since, operator=True) == 21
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


def test_forgetting_a_period_spares_the_operators_labels_and_seeds(cluster):
    seed(cluster, code(60), "ham")
    cluster.report(campaign(0), "spam", operator=True)
    before = cluster.lessons()
    cluster.crowd([campaign(0), campaign(1)], "spam")
    assert cluster.forget(since=0) == 2
    assert cluster.lessons() == before


def test_the_operators_labels_can_be_restored_after_any_forget(cluster):
    seed(cluster, code(60), "ham")
    cluster.report(campaign(0), "spam", operator=True)
    own = cluster.lessons()
    cluster.report(campaign(1), "spam", "mallory")
    export = cluster.entries
    cluster.forget(since=0, operator=True)
    assert cluster.lessons() == {}

    mark_of_an_older_release = {b"F": Forgotten(None, 0, cluster.now())}
    cluster.restore(export | mark_of_an_older_release)
    assert cluster.lessons() == own


def test_anonymous_reports_are_forgotten_alone(cluster):
    sent = cluster.now()
    cluster.report(campaign(0), "spam")
    cluster.report(campaign(0), "spam", "ana")
    cluster.report(campaign(1), "spam", operator=True)
    assert cluster.forget(anonymous=True) == 1
    assert [vote.reporter for vote in cluster.lesson(campaign(0)).votes] == ["ana"]
    assert cluster.report(campaign(2), "spam", time=sent) == "retracted"
    assert cluster.report(campaign(2), "spam", "bo", time=sent) != "retracted"


@settings(max_examples=10)
@given(
    padding=st.sampled_from([0, 2 * MAX_TEXT_CHARACTERS]),
    crowd=st.integers(0, 3),
    label=st.sampled_from(["spam", "ham"]),
)
def test_an_erased_text_is_gone_and_only_a_new_label_brings_it_back(seeds, padding, crowd, label):
    cluster, text = Cluster(seeds), campaign(0) + " x" * padding
    before = cluster.scores(PROBES).tolist()
    cluster.crowd([text] * crowd, label)
    cluster.report(text, label, operator=True)
    export = cluster.entries

    assert erase(cluster, text) >= 1
    assert (cluster.scores(PROBES).tolist(), cluster.store.rules) == (
        before,
        Cluster(seeds).store.rules,
    )
    cluster.restore(export)
    assert cluster.report(text, label, "newcomer") == seed(cluster, text, label) == "retracted"
    assert b"parcel" not in stored(cluster)
    assert cluster.report(text, label, operator=True) == "learned"


def test_a_text_is_erased_whatever_line_break_it_was_reported_with(cluster):
    cluster.report(f"{campaign(0)}\r\n", "spam", "ana")
    assert erase(cluster, campaign(0)) == 1


def test_an_erased_text_leaves_the_traffic_samples_and_enters_no_more():
    cluster, secret = Cluster(), Message("shall we meet at the quixotic zephyr tonight")

    def draw(seed):
        cluster.policy.offer([secret] * 10 + written(HAM_PARTS, 300, seed))
        spam = map(Message, written(SPAM_PARTS, 30, seed))
        cluster.take([Report(message, "spam", None, cluster.now()) for message in spam])
        assert summarise(cluster.store).traffic_messages
        return sample_keys(cluster.entries, [secret])

    assert draw(seed=1)
    assert not sample_keys(cluster.entries, [Message(campaign(0))])
    export, weight = cluster.entries, summarise(cluster.store).traffic_weight
    erase(cluster, secret.text)
    assert summarise(cluster.store).traffic_weight == weight
    assert not draw(seed=2)
    cluster.restore(export)
    assert not sample_keys(cluster.entries, [secret])


@pytest.mark.parametrize(("backers", "weight_left"), [(3, 0.5), (4, 4.5)])
@pytest.mark.parametrize("how", ["erase", "forget"])
def test_a_variants_boost_goes_with_its_quorum(seeds, how, backers, weight_left):
    def lesson(number):
        boost = 4.0 if number == 2 else 0.0
        vote = Vote(f"user {number}", "spam", START, "user", 0.5, boost, boost, START)
        return Lesson(campaign(number), "spam", 0.5 + boost, (vote,))

    cluster = Cluster(seeds | {lesson_key(it.message): it for it in map(lesson, range(backers))})
    if how == "erase":
        erase(cluster, campaign(0))
    else:
        cluster.forget(reporter="user 0")
    assert cluster.lesson(campaign(0)) is None
    assert cluster.lesson(campaign(2)).weight == weight_left
