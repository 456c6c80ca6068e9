import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import MultinomialNB

from spamweir.features.batches import featurise
from spamweir.features.vectorizer import FoldingVectorizer
from spamweir.model.naive_bayes import CHUNK, Model
from spamweir.model.weighting import WEIGHT_STEP
from tests.samples import ANY_TEXT, HAM, SPAM, trained_model

WEIGHTS = st.integers(1, 64 * 1024).map(lambda steps: steps * WEIGHT_STEP)
LESSONS = st.lists(st.tuples(ANY_TEXT, st.booleans(), WEIGHTS), min_size=1, max_size=6)
few = settings(max_examples=25)


def learn(model, lessons, sign=1):
    texts, is_spam, weights = zip(*lessons, strict=True)
    model.learn(texts, is_spam, sign * np.array(weights))


def state(model):
    arrays = model.classifier.feature_count_, model.classifier.class_count_, model.scorer().evidence
    return hash(tuple(array.tobytes() for array in arrays))


def assert_counts_are_stock(lessons):
    texts, is_spam, weights = zip(*lessons, strict=True)
    rows = FoldingVectorizer().transform(texts)
    stock = MultinomialNB(fit_prior=False).partial_fit(rows, is_spam, [0, 1], np.array(weights))
    model = Model()
    learn(model, lessons)

    assert np.array_equal(model.classifier.feature_count_, stock.feature_count_)
    assert np.array_equal(model.classifier.class_count_, stock.class_count_)


@few
@given(LESSONS)
def test_the_counts_are_the_weighted_sum_of_the_lessons(lessons):
    assert_counts_are_stock(lessons)


def test_a_batch_of_several_chunks_loses_no_lesson():
    size = CHUNK // 100
    assert_counts_are_stock([(f"{n} " + "x" * size, n % 2, 0.5) for n in range(250)])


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
    at_once, one_by_one = Model(), Model()
    learn(at_once, lessons)
    for lesson in reversed(lessons):
        learn(one_by_one, [lesson])
    assert state(at_once) == state(one_by_one)


def test_one_batch_can_undo_some_lessons_and_learn_others():
    changed, direct = Model(), Model()
    changed.learn(SPAM[:2], True, 1)
    changed.learn(SPAM[:3], True, [-1, -0.5, 1.5])
    direct.learn(SPAM[1:3], True, [0.5, 1.5])
    assert state(changed) == state(direct)


def test_summed_counts_teach_what_their_messages_would():
    weights = np.arange(len(HAM)) * WEIGHT_STEP
    counts = featurise(HAM).summed(weights)
    by_sum, by_text = trained_model(), trained_model()
    before = state(by_sum)

    by_sum.learn_counts(added=[counts])
    by_text.learn(HAM, False, weights)
    assert state(by_sum) == state(by_text)
    by_sum.learn_counts(removed=[counts])
    assert state(by_sum) == before


@pytest.mark.parametrize("is_spam", [False, True])
def test_it_has_no_opinion_without_enough_of_both_classes(is_spam):
    many, scarce = (SPAM, HAM) if is_spam else (HAM, SPAM)
    model = Model()
    model.learn([], [], [])
    model.learn(many, is_spam, 1)
    model.learn(scarce[:3], not is_spam, 1)
    assert not model.scorer().trained
    assert model.scorer().score(SPAM + HAM).tolist() == [0.5] * len(SPAM + HAM)

    model.learn(scarce[3:10], not is_spam, 1)
    assert model.scorer().trained
    model.learn(scarce[3:10], not is_spam, -1)
    assert not model.scorer().trained


def test_a_scorer_does_not_change_as_the_model_learns():
    model = trained_model()
    scorer = model.scorer()
    before = scorer.score(HAM)
    model.learn(HAM, True, 8)

    assert np.array_equal(scorer.score(HAM), before)
    assert (model.scorer().score(HAM) > before).all()
