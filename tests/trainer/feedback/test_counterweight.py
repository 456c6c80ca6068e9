import numpy as np
import pytest
from msgspec.structs import replace

from spamweir.features.vectorizer import VECTORIZER
from spamweir.feedback.limits import SAMPLE_LIFETIME, SAMPLE_SIZE
from spamweir.feedback.near_duplicates import wording
from spamweir.messages import Message
from spamweir.reports import Report
from spamweir.store.lessons import MAX_ENTRY_BYTES, TrafficSample, encode_entry
from spamweir.store.summary import summarise
from spamweir.training import train
from tests.trainer.feedback.harness import (
    HAM,
    HAM_PARTS,
    SPAM,
    SPAM_PARTS,
    START,
    Cluster,
    campaign,
    written,
)

GOOD = written(HAM_PARTS, 600, seed=1)
BAD = written(SPAM_PARTS, 60, seed=1)


def sums(cluster):
    return {
        key: entry for key, entry in cluster.entries.items() if isinstance(entry, TrafficSample)
    }


def started(traffic=GOOD):
    """A cluster that has had nothing but spam reports and unreported traffic."""
    cluster = Cluster()
    cluster.policy.offer(traffic)
    cluster.take([Report(Message(text), "spam", None, START) for text in BAD])
    return cluster


def test_spam_reports_alone_start_a_useful_filter():
    cluster = started()
    assert cluster.scores(written(HAM_PARTS, 50, seed=9)).max() < HAM
    assert np.median(cluster.scores(written(SPAM_PARTS, 50, seed=9))) > SPAM


def test_a_backlog_of_reports_before_any_traffic_blocks_nothing():
    cluster = Cluster()
    cluster.take(
        [Report(Message(f"{text} {n}"), "spam", None, START) for n, text in enumerate(BAD * 50)]
    )
    for start in range(0, 300, 10):
        cluster.policy.offer(GOOD[start : start + 10])
        cluster.settle()
        assert cluster.scores(GOOD[300:]).max() <= SPAM
    assert cluster.scores(GOOD[300:]).max() < 0.5


def test_traffic_alone_teaches_nothing(cluster, seeds):
    cluster.policy.offer(GOOD + BAD)
    cluster.settle()
    assert cluster.entries == seeds


def test_traffic_is_stored_only_as_sums_of_many_distinct_messages():
    cluster = started()
    assert {entry.messages for entry in sums(cluster).values()} == {SAMPLE_SIZE}
    assert not any(b"station" in encode_entry(entry) for entry in cluster.entries.values())
    assert not sums(started(GOOD[: SAMPLE_SIZE - 1] * 50))


def test_a_flood_of_blocked_spam_is_never_drawn(cluster):
    flood = written(SPAM_PARTS, 1900, seed=4)
    cluster.policy.offer(GOOD[:100] + flood)
    cluster.crowd([f"{chr(0x4E00 + n) * 4} {GOOD[n]}" for n in range(200, 220)], "spam")
    cluster.accept()  # The guard holds most of those, and held reports earn no samples.
    drawn = np.concatenate(
        [np.frombuffer(entry.buckets, "<u4") for entry in sums(cluster).values()]
    )
    assert np.isin(wording(VECTORIZER.transform(["FINAL NOTICE"]), 0), drawn).mean() < 0.5


def test_neither_reported_spam_nor_its_variants_are_drawn():
    cluster = Cluster()
    cluster.policy.offer(GOOD + [campaign(number) for number in range(200)])
    cluster.take([Report(Message(text), "spam", None, START) for text in [campaign(0), *BAD]])
    first, second = (VECTORIZER.transform([campaign(number)]).indices for number in (0, 1))
    drawn = np.concatenate(
        [np.frombuffer(entry.buckets, "<u4") for entry in sums(cluster).values()]
    )
    assert np.isin(np.intersect1d(first, second), drawn).mean() < 0.5


@pytest.mark.parametrize("texts", [[campaign(0)] * 3, [campaign(n) for n in range(6)]])
def test_a_campaign_that_was_drawn_as_ham_is_caught_once_it_is_reported(texts):
    unreported = [campaign(number) for number in range(300)]
    cluster = started(GOOD + unreported)
    assert cluster.score(campaign(500)) < HAM
    cluster.crowd(texts, "spam")
    cluster.policy.offer(unreported)
    cluster.crowd(written(SPAM_PARTS, 50, seed=2), "spam", "other")
    scores = cluster.scores([campaign(number) for number in range(500, 520)])
    assert np.median(scores) > SPAM
    assert scores.min() > 0.5


def test_sums_go_with_the_reports_that_paid_for_them():
    cluster = started()
    cluster.take([Report(Message(text), "retract", None, START) for text in BAD])
    assert cluster.entries == {}


def test_ham_reports_stand_in_for_traffic():
    cluster = Cluster()
    cluster.policy.offer(GOOD)
    cluster.policy.take([Report(Message(text), "ham", None, START) for text in GOOD[:200]], START)
    cluster.take([Report(Message(text), "spam", None, START) for text in BAD])
    assert summarise(cluster.store).traffic_weight < summarise(started().store).traffic_weight


def test_old_sums_are_replaced_but_only_when_there_is_traffic_to_replace_them():
    cluster = Cluster(started().entries)
    old = sums(cluster)
    cluster.settle(START + 2 * SAMPLE_LIFETIME)
    assert sums(cluster) == old
    for text in GOOD * 2:
        cluster.policy.offer([text])
        cluster.settle(START + 2 * SAMPLE_LIFETIME)
        assert cluster.scores(GOOD[:20]).max() <= 0.5
    assert not sums(cluster).keys() & old.keys()
    assert cluster.scores(GOOD).max() < HAM


def test_sums_of_other_features_are_ignored_and_drawn_again():
    entries = started().entries
    stale = {
        key: replace(e, features=0) for key, e in entries.items() if isinstance(e, TrafficSample)
    }
    cluster = Cluster(entries | stale)
    assert not cluster.store.model.scorer().trained
    cluster.policy.offer(GOOD)
    cluster.settle()
    assert all(entry.usable for entry in sums(cluster).values())
    assert cluster.scores(GOOD).max() < HAM


def test_sums_of_huge_messages_stay_within_their_caps(monkeypatch):
    monkeypatch.setattr("spamweir.feedback.limits.MAX_SAMPLE_BYTES", 4 * MAX_ENTRY_BYTES)
    codes = np.random.default_rng(0).integers(0x4E00, 0x9FFF, (200, 6000))
    cluster = started(["".join(map(chr, row)) for row in codes])
    sizes = [len(encode_entry(entry)) for entry in sums(cluster).values()]
    assert max(sizes) < MAX_ENTRY_BYTES
    assert sum(sizes) <= 4 * MAX_ENTRY_BYTES


def test_seeds_that_are_all_spam_are_counterweighed_too(shuffled):
    texts, is_spam = shuffled("chat_zh")
    spam = [text for text, spam in zip(texts[:2000], is_spam, strict=False) if spam]
    cluster = Cluster(train(spam, [True] * len(spam)).store.entries)
    cluster.policy.offer(texts[2000:4000])
    cluster.settle()
    scores, is_spam = cluster.scores(texts[4000:]), np.array(is_spam[4000:])
    assert np.mean(scores[~is_spam] > SPAM) < 0.02
    assert np.mean(scores[is_spam] > 0.5) > 0.3


def test_none_is_drawn_while_the_good_seeds_score_low(cluster):
    cluster.policy.offer(GOOD)
    cluster.crowd([campaign(0)] * 3, "spam")
    assert not sums(cluster)
