import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from spamweir.features.batches import FEATURES_VERSION
from spamweir.store.lesson_store import Ledger
from spamweir.store.lessons import Forgotten, Lesson, Traffic, Vote


def lesson(text, label, weight, *reporters):
    votes = tuple(Vote(name, label, 5, "user", weight) for name in reporters or ["ana"])
    return Lesson(text, label, weight, votes)


BASE = [(b"s", lesson("win cash", "spam", 30.0)), (b"h", lesson("see you", "ham", 30.0))]
WEIGHTS = st.integers(0, 2048).map(lambda steps: steps / 1024)
ENTRIES = (
    st.none()
    | st.builds(lesson, st.sampled_from(["win", "你好"]), st.sampled_from(["spam", "ham"]), WEIGHTS)
    | WEIGHTS.map(lambda w: Traffic(b"\1\0\0\0", b"\3", 20, w, w, 5, FEATURES_VERSION))
    | st.just(Forgotten(None, 1, 2))
)
CHANGES = st.lists(st.tuples(st.sampled_from([b"a", b"b", b"c"]), ENTRIES), max_size=5)


@settings(max_examples=20)
@given(st.lists(CHANGES, max_size=4))
def test_the_model_depends_on_the_live_entries_alone(batches):
    follower = Ledger(BASE)
    for changes in batches:
        follower.apply(changes)
    fresh = Ledger(follower.entries.items())
    ours, theirs = follower.model.classifier, fresh.model.classifier
    assert np.array_equal(ours.feature_count_, theirs.feature_count_)
    assert np.array_equal(ours.class_count_, theirs.class_count_)
    assert follower.lessons == fresh.lessons


def test_apply_says_whether_the_model_changed():
    ledger = Ledger(BASE)
    assert not ledger.apply([(b"s", lesson("win cash", "spam", 30.0, "ana", "bo")), (b"x", None)])
    assert ledger.apply([(b"s", None)])
    assert ledger.lessons == {"spam": 0, "ham": 1}


def test_the_summary_names_who_taught_the_most():
    summary = Ledger([*BASE, (b"x", lesson("prize", "spam", 1.0, "bo"))]).summary()
    assert summary.weights == {"spam": 31, "ham": 30}
    assert summary.top_reporters == [("ana", 60), ("bo", 1)]
