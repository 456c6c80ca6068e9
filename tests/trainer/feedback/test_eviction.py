from collections import Counter

from spamweir.config import CONFIG
from spamweir.messages import Message
from spamweir.reports import Report
from spamweir.store.lessons import Lesson, Vote, footprint, lesson_key
from tests.trainer.feedback.harness import HAM_PARTS, SPAM_PARTS, START, Cluster, campaign, written


def reports(parts, label, number, **how):
    texts = written(parts, number, seed=5)
    return [
        Report(Message(f"{text} {n}"), label, f"user {n}", START, **how)
        for n, text in enumerate(texts)
    ]


def test_a_flood_of_one_label_pushes_out_neither_the_other_nor_the_seeds(seeds):
    cluster = Cluster(seeds, max_lessons=2000)
    cluster.take(reports(HAM_PARTS, "ham", 200))
    cluster.policy.take(reports(SPAM_PARTS, "spam", 5000), START)
    assert cluster.settle() == 0
    kinds = Counter((lesson.origin, lesson.label) for lesson in cluster.lessons().values())
    assert kinds.total() <= 2000
    assert kinds["user", "ham"] == 200
    assert seeds.items() <= cluster.entries.items()


def test_evicting_the_operators_lessons_is_said_and_evens_the_classes():
    cluster = Cluster(max_lessons=200)
    cluster.policy.take(reports(HAM_PARTS, "ham", 900, operator=True, seed=True), START)
    cluster.policy.take(reports(SPAM_PARTS, "spam", 150, operator=True, seed=True), START)
    assert cluster.settle() == 1050 - len(cluster.entries)
    assert 0.8 < cluster.store.lessons["spam"] / cluster.store.lessons["ham"] < 1.25


def test_a_model_full_of_seeds_still_learns(seeds):
    cluster = Cluster(seeds, max_lessons=len(seeds))
    cluster.report(campaign(0), "spam", "ana")
    assert cluster.lesson(campaign(0))


def test_long_texts_are_capped_by_their_bytes(monkeypatch):
    monkeypatch.setattr("spamweir.feedback.limits.MAX_LESSON_BYTES", 100_000)
    cluster = Cluster()
    cluster.take(
        [Report(Message(f"{n} " + "long " * 2000), "spam", None, START) for n in range(50)]
    )
    assert 50_000 < sum(map(footprint, cluster.entries.values())) <= 100_000


def test_light_lessons_hand_on_their_weight_and_ancient_ones_just_go():
    def lesson(text, weight, time):
        vote = Vote(text, "spam", time, "user", weight)
        return lesson_key(Message(text)), Lesson(text, "spam", weight, (vote,))

    entries = [
        lesson("heavy", 1, START),
        lesson("middling", 1 / 2, START),
        lesson("light", 1 / 64, START),
        lesson("ancient", 1, START - 20 * CONFIG.half_life),
    ]
    cluster = Cluster(dict(entries), max_lessons=2)
    cluster.settle()
    kept = {lesson.text: lesson.weight for lesson in cluster.entries.values()}
    assert kept.keys() == {"heavy", "middling"}
    assert sum(kept.values()) == 1 + 1 / 2 + 1 / 64


def test_a_small_model_stays_accurate_on_a_long_stream(shuffled):
    texts, is_spam = shuffled("sms_zh")
    labels = ["spam" if spam else "ham" for spam in is_spam]

    def errors(**options):
        cluster = Cluster(**options)
        for row in range(6000):
            cluster.policy.take(
                [Report(Message(texts[row]), labels[row], None, START, True, True)], START
            )
            cluster.policy.settle(START)
        cluster.settle()
        return sum((cluster.scores(texts[6000:]) > 0.5) != is_spam[6000:])

    assert errors(max_lessons=1500) < 1.5 * errors()


def test_a_flood_of_held_reports_pushes_out_no_lesson(seeds):
    cluster = Cluster(seeds, max_lessons=len(seeds) + 200)
    lies = [Report(each.message, "ham", "liar", START) for each in reports(SPAM_PARTS, "ham", 2000)]
    cluster.take(lies)
    assert len(cluster.entries) <= len(seeds) + 200
    assert seeds.items() <= cluster.entries.items()


def test_corrections_go_last(seeds):
    cluster = Cluster(seeds, max_lessons=100)
    cluster.take(reports(HAM_PARTS, "ham", 80, operator=True))
    assert len(cluster.store.rules.by_text) == 80
