import numpy as np
import pytest

from spamweir.feedback.accounts import WEEK
from spamweir.messages import Message
from spamweir.reports import Report
from spamweir.training import train
from tests.trainer.feedback.harness import HAM_PARTS, START, Cluster, written

LIES = [f"{text} {number}" for number, text in enumerate(written(HAM_PARTS, 300, seed=1))]


def flood(cluster, reporter, texts=LIES, label="spam"):
    receipts = cluster.take([Report(Message(text), label, reporter, START) for text in texts])
    return [receipt.outcome for receipt in receipts]


@pytest.mark.parametrize("lie", ["spam", "ham"])
@pytest.mark.parametrize("corpus", ["sms_en", "sms_zh", "chat_zh", "email_en", "comments_en"])
def test_a_thousand_wrong_labels_from_one_reporter_add_few_errors(shuffled, corpus, lie):
    texts, is_spam = shuffled(corpus)
    half, rest = len(texts) // 2, 3 * len(texts) // 4
    cluster = Cluster(train(texts[:half], is_spam[:half]).store.entries)

    def errors():
        return np.sum((cluster.scores(texts[rest:]) > 0.5) != is_spam[rest:])

    before = errors()
    victims = [texts[row] for row in range(half, rest) if is_spam[row] != (lie == "spam")]
    lies = [victims[n % len(victims)] + " " * (n // len(victims)) for n in range(1000)]
    assert "learned" in flood(cluster, "liar", lies, lie)
    assert errors() <= before + max(3, before / 10)


def test_the_cap_survives_a_change_of_learner(cluster):
    assert flood(cluster, "liar")[-1] == "limited"
    assert Cluster(cluster.entries).report("one more", "spam", "liar") == "limited"


def test_the_cap_is_each_reporters_own_and_renews_weekly(cluster):
    flood(cluster, "liar")
    assert cluster.report("one more", "spam", "ana") == "learned"
    assert cluster.report("one more", "spam", "liar", time=START + WEEK) == "learned"


def test_a_capped_reporter_can_still_take_a_report_back(cluster):
    flood(cluster, "liar")
    assert cluster.report(LIES[0], "retract", "liar") == "retracted"


def test_reports_that_teach_nothing_are_capped_too(cluster):
    assert flood(cluster, "noisy", label="ham")[-1] == "limited"


def test_one_reporter_cannot_vote_down_many_lessons(cluster):
    texts = [f"{n} " + chr(0x4E00 + n) * 5 for n in range(100)]
    cluster.crowd(texts, "spam")
    taught = sum(cluster.lesson(text).weight for text in texts)
    flood(cluster, "liar", texts, "ham")
    assert sum(cluster.lesson(text).weight for text in texts) > taught - 3


def test_anonymous_reports_share_one_generous_cap(cluster, monkeypatch):
    assert "limited" not in flood(cluster, None)
    monkeypatch.setattr("spamweir.feedback.allowance.ANONYMOUS_CAP", 1)
    assert cluster.report("one more", "spam") == cluster.report("more", "spam", "") == "limited"


def test_the_operator_has_no_cap(cluster):
    receipts = cluster.take(
        [Report(Message(text), "ham", None, START, operator=True) for text in LIES]
    )
    assert {receipt.outcome for receipt in receipts} == {"learned"}
