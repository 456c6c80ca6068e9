import json

import numpy as np
import pytest

from spamweir.messages import Message, Messages
from spamweir.reports import Report
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import MAX_TEXT_CHARACTERS
from spamweir.training import train, training_order
from tests.trainer.feedback.harness import HAM_PARTS, SPAM_PARTS, START, Cluster, written

TEXTS = written(HAM_PARTS, 300) + written(SPAM_PARTS, 150)
IS_SPAM = [False] * 300 + [True] * 150


def scores(entries, texts):
    return LessonStore(entries.items()).model.scorer().score(texts)


def test_publishing_the_rows_in_order_gives_the_same_model():
    labels = ["spam" if is_spam else "ham" for is_spam in IS_SPAM]
    cluster = Cluster()
    cluster.take(
        [
            Report(Message(TEXTS[r]), labels[r], None, START, True, True)
            for r in training_order(Messages(TEXTS))
        ]
    )
    assert (
        cluster.scores(TEXTS).tolist()
        == scores(train(TEXTS, IS_SPAM).store.entries, TEXTS).tolist()
    )


def test_every_row_is_accounted_for():
    steps = []
    texts, is_spam = [*TEXTS, " ", TEXTS[0]], [*IS_SPAM, True, True]
    training = train(texts, is_spam, steps.append, max_lessons=100)
    assert len(training.store.entries) <= 100
    assert training.skipped == len(texts) - len(set(TEXTS))
    assert (
        len(training.store.entries) + training.skipped + training.dropped
        == sum(steps)
        == len(texts)
    )


def test_the_last_label_of_a_repeated_text_wins():
    [lesson] = train(["hi\ud800", "hi\ud800"], [False, True]).store.entries.values()
    assert lesson.label == "spam"


def test_the_model_is_the_sum_of_the_lessons_that_are_kept():
    long = ["a" * MAX_TEXT_CHARACTERS + ending for ending in "12"]
    store = train(TEXTS + long, [*IS_SPAM, True, False]).store
    assert store.model.scorer().score(TEXTS).tolist() == scores(store.entries, TEXTS).tolist()


def test_no_rows_give_no_entries():
    assert train([], []).store.entries == {}


@pytest.fixture
def errors(corpora):
    """Gives the errors on held-out rows after training on the other rows, arranged at will."""
    rows = [json.loads(line) for line in (corpora / "sms_zh.jsonl").read_bytes().splitlines()]
    rows = [(row["text"], row["label"] == "spam") for row in rows]
    texts, is_spam = zip(*rows[6000:], strict=True)

    def count(arrange=list, **options):
        entries = train(*zip(*arrange(rows[:6000]), strict=True), **options).store.entries
        return np.sum((scores(entries, texts) > 0.5) != is_spam)

    return count


def test_a_file_sorted_by_label_trains_as_well(errors):
    assert errors(lambda rows: sorted(rows, key=lambda row: row[1])) <= 1.2 * errors()


def test_over_the_cap_the_chosen_rows_beat_as_many_taken_blindly(errors):
    assert errors(max_lessons=2000) < errors(lambda rows: rows[:1800])


def test_texts_that_differ_only_past_a_lessons_length_are_two_lessons():
    start = "a" * MAX_TEXT_CHARACTERS
    training = train([f"{start} one", f"{start} two"], [True, True])
    assert (len(training.store.entries), training.skipped, training.dropped) == (2, 0, 0)
