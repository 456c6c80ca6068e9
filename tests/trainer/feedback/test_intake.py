import pytest

from spamweir.feedback.limits import MAX_VOTES
from spamweir.messages import Message
from spamweir.reports import Receipt, Report
from spamweir.store.lessons import MAX_ENTRY_BYTES, Lesson, Vote, encode_entry, lesson_key
from tests.trainer.feedback.harness import (
    HAM,
    SPAM,
    SPAM_PARTS,
    START,
    Cluster,
    campaign,
    code,
    written,
)

TEXT = campaign(0)


@pytest.mark.parametrize("reporter", ["ana", None])
def test_a_repeated_report_teaches_once(cluster, reporter):
    assert cluster.report(TEXT, "spam", reporter) == "learned"
    once = cluster.entries
    assert {cluster.report(TEXT, "spam", reporter) for _ in range(50)} == {"duplicate"}
    assert cluster.entries == once


@pytest.mark.parametrize("operator", [False, True])
def test_spam_spam_ham_ham_equals_one_ham(seeds, operator):
    wavering, direct = Cluster(seeds), Cluster(seeds)
    for time, label in enumerate(["spam", "spam", "ham", "ham"], START):
        wavering.report(TEXT, label, "ana", operator=operator, time=time)
    direct.report(TEXT, "ham", "ana", operator=operator)
    assert len(wavering.lesson(TEXT).votes) == 1
    assert wavering.score(TEXT) == direct.score(TEXT)


@pytest.mark.parametrize("earlier", range(5))
@pytest.mark.parametrize("label", ["spam", "ham"])
@pytest.mark.parametrize("operator", [False, True])
def test_retract_undoes_a_report_exactly(cluster, earlier, label, operator):
    cluster.crowd([TEXT] * earlier, "spam")
    lessons, score = cluster.lessons(), cluster.score(TEXT)
    cluster.report(TEXT, label, "ana", operator=operator)
    assert cluster.lessons() != lessons
    assert cluster.report(TEXT, "retract", "ana", operator=operator) == "retracted"
    assert cluster.lessons() == lessons
    assert cluster.score(TEXT) == score


def test_a_user_cannot_retract_what_others_reported(cluster):
    cluster.report(TEXT, "spam", "ana")
    cluster.report(TEXT, "spam", operator=True)
    before = cluster.entries
    assert cluster.report(TEXT, "retract", "bo") == cluster.report(TEXT, "retract") == "duplicate"
    assert cluster.entries == before


@pytest.mark.parametrize(
    ("arrivals", "label"),
    [
        ([("ham", 2), ("spam", 1)], "ham"),
        ([("retract", 2), ("spam", 1)], None),
        ([("spam", 2), ("retract", 1)], "spam"),
        ([("spam", 1), ("spam", 3), ("ham", 2)], "spam"),
        ([("spam", 1), ("retract", 1), ("ham", 1)], "ham"),
    ],
)
def test_a_reporters_latest_word_counts_in_whatever_order_it_arrives(cluster, arrivals, label):
    for word, time in arrivals:
        cluster.report(TEXT, word, "ana", time=START + time)
    assert getattr(cluster.lesson(TEXT), "label", None) == label


def test_the_word_said_longest_ago_is_the_first_to_be_let_go(cluster, monkeypatch):
    monkeypatch.setattr("spamweir.feedback.intake.REMEMBERED_REPORTS", 2)
    for time, reporter in enumerate(["ana", "bo", "ana", "chen"], START):
        cluster.report(TEXT, "retract", reporter, time=time)
    assert cluster.report(TEXT, "spam", "ana", time=START + 1) == "duplicate"


@pytest.mark.parametrize(("spam", "ham", "label"), [(3, 2, "spam"), (2, 3, "ham"), (60, 61, "ham")])
def test_the_majority_of_distinct_reporters_wins(cluster, spam, ham, label):
    for _ in range(3):
        cluster.crowd([TEXT] * spam, "spam", "for")
    cluster.crowd([TEXT] * ham, "ham", "against")
    assert cluster.lesson(TEXT).label == label
    assert (cluster.score(TEXT) > 0.5) == (label == "spam")


def test_a_tie_teaches_nothing(cluster):
    before = cluster.score(TEXT)
    cluster.report(TEXT, "spam", "ana")
    cluster.report(TEXT, "ham", "bo")
    assert cluster.lesson(TEXT).weight == 0
    assert cluster.score(TEXT) <= before


@pytest.mark.parametrize("operator_first", [True, False])
def test_the_operator_beats_any_crowd(cluster, operator_first):
    if operator_first:
        cluster.report(TEXT, "ham", operator=True)
    cluster.take([Report(Message(TEXT), "spam", f"user {n}", START) for n in range(500)])
    cluster.report(TEXT, "ham", operator=True)
    assert cluster.score(TEXT) < HAM


def test_the_crowd_decides_once_the_operator_retracts_and_accepts(cluster):
    cluster.report(TEXT, "ham", operator=True)
    cluster.crowd([TEXT] * 5, "spam")
    cluster.report(TEXT, "retract", operator=True)
    assert cluster.accept() == 5
    assert cluster.score(TEXT) > SPAM


def test_a_bank_notice_and_its_scam_copy_are_two_lessons(cluster):
    notice = "Your card ending 4411 was charged. If this was not you, ring 0800 111 222."
    scam = notice.replace("0800 111 222", "0906 555 013")
    cluster.report(notice, "ham", operator=True)
    cluster.report(scam, "spam", operator=True)
    assert (cluster.lesson(notice).label, cluster.lesson(scam).label) == ("ham", "spam")


def test_a_huge_crowd_costs_few_writes_and_its_majority_still_wins(cluster):
    written = []
    for number in range(20_000):
        label = "spam" if number < 6000 else "ham"
        cluster.policy.take([Report(Message(TEXT), label, f"user {number}", START)], START)
        written += cluster.policy.drain()
    assert len(written) < 8 * MAX_VOTES
    _, lesson = written[-1]
    assert (lesson.label, len(lesson.votes)) == ("ham", MAX_VOTES)


def test_the_largest_lesson_fits_in_a_record(cluster):
    text = "\ud800" + "😀" * 1_000_000
    names = ["😀" * 97 + f"{n:03}" for n in range(200)] + ["\udc00", "x" * 1_000_000]
    cluster.take([Report(Message(text), "spam", name, START) for name in names])
    assert max(len(encode_entry(entry)) for entry in cluster.entries.values()) < MAX_ENTRY_BYTES


def test_receipts_say_which_reports_contradicted_the_model(cluster):
    reports = [
        Report(Message(code(50)), "ham", "ana", START),
        Report(Message(code(51)), "spam", "bo", START),
        Report(Message(code(51)), "spam", "bo", START),
        Report(Message(code(51)), "retract", "bo", START),
        Report(Message(code(52)), "spam", None, START, operator=True, seed=True),
        Report(Message(" \n"), "spam", "bo", START),
    ]
    assert cluster.take(reports) == [
        Receipt("learned", contradicted=False),
        Receipt("learned", contradicted=True),
        Receipt("duplicate"),
        Receipt("retracted"),
        Receipt("learned", contradicted=False),
        Receipt("invalid"),
    ]


def test_a_ham_report_of_a_blocked_message_says_so(cluster):
    [receipt] = cluster.take([Report(Message(written(SPAM_PARTS, 1, 9)[0]), "ham", "ana", START)])
    assert receipt.disputes_block


@pytest.mark.parametrize("padding", ["\u200b", " ", "\n\u2062", ".", "see you tonight "])
def test_a_spam_behind_padding_is_learned_and_the_padding_is_not(cluster, padding):
    text = padding * 50_000 + TEXT
    assert cluster.crowd([text] * 3, "spam")[0] == "learned"
    assert TEXT in cluster.lesson(text).text
    assert cluster.verdicts([TEXT]) == {"spam"}
    assert "spam" not in cluster.verdicts(["hi", "see you at the station"])


def test_a_text_with_nothing_visible_is_no_report(cluster):
    assert cluster.report("\u200b" * 60_000, "spam", "ana") == "invalid"


def test_a_text_weighs_less_the_more_features_it_has(cluster):
    pasted = " ".join(f"word{chr(97 + n % 26)}{chr(97 + n // 26)} {n}" for n in range(600))
    cluster.report(pasted, "ham")
    assert 0 < cluster.lesson(pasted).weight < 0.1


def test_a_seed_does_not_replace_a_correction(cluster):
    cluster.report(TEXT, "ham", operator=True)
    cluster.take([Report(Message(TEXT), "spam", None, cluster.now(), operator=True, seed=True)])
    assert cluster.store.rules.by_text == {TEXT: "ham"}


def test_a_boost_that_an_earlier_release_withheld_stays_out_of_the_weight(seeds):
    stored = Lesson(TEXT, "spam", 0.125, (Vote("ana", "spam", START, "user", 0.125, 20),))
    cluster = Cluster({**seeds, lesson_key(Message(TEXT)): stored})
    cluster.report(TEXT, "spam", "bo")
    assert cluster.lesson(TEXT).weight < 1.2
