import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import MultinomialNB

from spamweir.features.tokens import FEATURES_VERSION
from spamweir.features.vectorizer import VECTORIZER
from spamweir.store.lesson_store import CHUNK, LessonStore
from spamweir.store.lessons import Forgotten, Lesson, TrafficSample, Vote
from spamweir.store.summary import summarise
from tests.samples import HAM


def lesson(text, label, weight, *reporters):
    votes = tuple(Vote(name, label, 5, "user", weight) for name in reporters or ["ana"])
    return Lesson(text, label, weight, votes)


BASE = [(b"s", lesson("win cash", "spam", 30.0)), (b"h", lesson("see you", "ham", 30.0))]
WEIGHTS = st.integers(0, 2048).map(lambda steps: steps / 1024)
ENTRIES = (
    st.none()
    | st.builds(lesson, st.sampled_from(["win", "你好"]), st.sampled_from(["spam", "ham"]), WEIGHTS)
    | WEIGHTS.map(lambda w: TrafficSample(b"\1\0\0\0", b"\3", 20, w, w, 5, FEATURES_VERSION))
    | st.just(Forgotten(None, 1, 2))
)
CHANGES = st.lists(st.tuples(st.sampled_from([b"a", b"b", b"c"]), ENTRIES), max_size=5)


@settings(max_examples=20)
@given(st.lists(CHANGES, max_size=4))
def test_the_model_depends_on_the_live_entries_alone(batches):
    follower = LessonStore(BASE)
    for changes in batches:
        follower.apply(changes)
    fresh = LessonStore(follower.entries.items())
    ours, theirs = follower.model, fresh.model
    assert np.array_equal(ours.feature_count_, theirs.feature_count_)
    assert np.array_equal(ours.class_count_, theirs.class_count_)
    assert follower.lessons == fresh.lessons


def test_apply_says_whether_the_model_changed():
    store = LessonStore(BASE)
    assert not store.apply([(b"s", lesson("win cash", "spam", 30.0, "ana", "bo")), (b"x", None)])
    assert store.apply([(b"s", None)])
    assert store.lessons == {"spam": 0, "ham": 1}


def test_the_summary_names_who_taught_the_most():
    summary = summarise(LessonStore([*BASE, (b"x", lesson("prize", "spam", 1.0, "bo"))]))
    assert summary.weights == {"spam": 31, "ham": 30}
    assert summary.top_reporters == [("ana", 60), ("bo", 1)]


def test_a_batch_of_several_chunks_loses_no_lesson():
    texts, is_spam = [f"{n} " + "x" * (CHUNK // 100) for n in range(250)], np.arange(250) % 2
    lessons = map(lesson, texts, np.array(["ham", "spam"])[is_spam], [0.5] * 250)
    model = LessonStore((each.text.encode(), each) for each in lessons).model
    stock = MultinomialNB().fit(VECTORIZER.transform(texts), is_spam, 0.5)
    assert np.array_equal(model.feature_count_, stock.feature_count_)


def test_a_traffic_sample_teaches_what_its_messages_would():
    buckets, tallies = np.unique(VECTORIZER.transform(HAM).indices, return_counts=True)
    summed = buckets.astype("<u4").tobytes(), tallies.astype(np.uint8).tobytes()
    sample = TrafficSample(*summed, len(HAM), 0.25, 0, 5, FEATURES_VERSION)
    by_sum = LessonStore([(b"t", sample)])
    by_text = LessonStore((text.encode(), lesson(text, "ham", 0.25)) for text in HAM)
    assert hash(by_sum.model.table.tobytes()) == hash(by_text.model.table.tobytes())

    by_sum.apply([(b"t", None)])
    assert not any(by_sum.model.table.tobytes())
