import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.naive_bayes import MultinomialNB

from spamweir.features.vectorizer import FoldingVectorizer
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.weighting import WEIGHT_STEP
from tests.samples import ANY_TEXT, HAM, SPAM, teach, trained_model

WEIGHTS = st.integers(1, 64 * 1024).map(lambda steps: steps * WEIGHT_STEP)
LESSONS = st.lists(st.tuples(ANY_TEXT, st.booleans(), WEIGHTS), min_size=1, max_size=6)
few = settings(max_examples=25)


def learn(model, lessons, sign=1):
    texts, is_spam, weights = zip(*lessons, strict=True)
    teach(model, texts, is_spam, sign * np.array(weights))


def state(model):
    arrays = model.feature_count_, model.class_count_, model.table
    return hash(tuple(array.tobytes() for array in arrays))


@few
@given(LESSONS)
def test_it_learns_and_predicts_as_the_stock_class_does(lessons):
    texts, is_spam, weights = zip(*lessons, strict=True)
    rows = FoldingVectorizer().transform(texts)
    stock = MultinomialNB(alpha=0.3, fit_prior=False).partial_fit(
        rows, is_spam, [0, 1], np.array(weights)
    )
    model = SparseMultinomialNB.empty()
    learn(model, lessons)

    assert np.array_equal(model.feature_count_, stock.feature_count_)
    assert np.array_equal(model.class_count_, stock.class_count_)
    assert model.predict_proba(rows) == pytest.approx(stock.predict_proba(rows))


@few
@given(LESSONS)
def test_undoing_restores_the_model_exactly(lessons):
    model = trained_model()
    before = state(model)
    learn(model, lessons)
    assert state(model) != before
    learn(model, lessons, -1)
    assert state(model) == before


@few
@given(LESSONS)
def test_order_and_batching_change_nothing(lessons):
    at_once, one_by_one = SparseMultinomialNB.empty(), SparseMultinomialNB.empty()
    learn(at_once, lessons)
    for lesson in reversed(lessons):
        learn(one_by_one, [lesson])
    assert state(at_once) == state(one_by_one)


def test_one_batch_can_undo_some_lessons_and_learn_others():
    changed, direct = SparseMultinomialNB.empty(), SparseMultinomialNB.empty()
    teach(changed, SPAM[:2], True, 1)
    teach(changed, SPAM[:3], True, [-1, -0.5, 1.5])
    teach(direct, SPAM[1:3], True, [0.5, 1.5])
    assert state(changed) == state(direct)


@pytest.mark.parametrize("is_spam", [False, True])
def test_it_has_no_opinion_without_enough_of_both_classes(is_spam):
    many, scarce = (SPAM, HAM) if is_spam else (HAM, SPAM)
    model = SparseMultinomialNB.empty()
    teach(model, [], [], [])
    teach(model, many, is_spam, 1)
    teach(model, scarce[:3], not is_spam, 1)
    assert not model.scorer().trained
    assert model.scorer().score(SPAM + HAM).tolist() == [0.5] * len(SPAM + HAM)

    teach(model, scarce[3:10], not is_spam, 1)
    assert model.scorer().trained
    teach(model, scarce[3:10], not is_spam, -1)
    assert not model.scorer().trained


def test_a_scorer_does_not_change_as_the_model_learns():
    model = trained_model()
    scorer = model.scorer()
    before = scorer.score(HAM)
    teach(model, HAM, True, 8)

    assert np.array_equal(scorer.score(HAM), before)
    assert (model.scorer().score(HAM) > before).all()


def test_a_clone_starts_empty_and_a_pickled_model_goes_on_learning():
    model = trained_model()
    restored, fresh = pickle.loads(pickle.dumps(model)), clone(model)
    for each in (model, restored, fresh):
        teach(each, HAM, True, 1)
    assert state(restored) == state(model)
    assert fresh.class_count_.tolist() == [0, len(HAM)]


def test_rows_and_labels_that_a_kernel_cannot_take_are_refused():
    model, rows = trained_model(), FoldingVectorizer().transform(["hi"])
    with pytest.raises(ValueError, match="sparse rows"):
        model.partial_fit(rows[:, :10], [0])
    with pytest.raises(ValueError, match="0 for ham"):
        model.partial_fit(rows, [2])
