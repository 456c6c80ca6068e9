import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from spamweir.features.batches import featurise
from spamweir.model.naive_bayes import Model
from spamweir.model.weighting import WEIGHT_STEP, Weigher
from tests.samples import ANY_TEXT, HAM, SPAM

SEEDS = [(text, text in SPAM) for pair in zip(SPAM, HAM, strict=True) for text in pair]
SPACED = ("c l a i m y o u r p r i z e", True)
LESSONS = st.lists(st.tuples(ANY_TEXT, st.booleans()), max_size=6).map(
    lambda more: tuple(zip(*SEEDS, SPACED, *more, strict=True))
)
few = settings(max_examples=25)


def evidence(learner):
    return hash(learner.scorer().evidence.tobytes())


def seeded():
    texts, is_spam = zip(*SEEDS, strict=True)
    weigher = Weigher()
    weigher.learn(featurise(texts), is_spam)
    return weigher


@few
@given(LESSONS)
def test_it_shadows_the_model_exactly(lessons):
    texts, is_spam = lessons
    weigher, model, counts = Weigher(), Model(), featurise(HAM).summed([0.25] * len(HAM))
    model.learn(texts, is_spam, weigher.learn(featurise(texts), is_spam)[0])
    model.learn_counts([counts])
    weigher.add_counts(counts)

    assert evidence(weigher) == evidence(model)
    assert np.array_equal(weigher.score(featurise(texts)), model.scorer().score(texts))


@few
@given(LESSONS)
def test_a_batch_is_weighed_one_message_after_another(lessons):
    texts, is_spam = lessons
    rows, stepwise = featurise(texts), Weigher()
    weights, scores = Weigher().learn(rows, is_spam)

    for row, label in enumerate(is_spam):
        assert stepwise.score_row(rows, row) == scores[row]
        assert stepwise.error_weight(rows, row, label) == weights[row]
        stepwise.add_row(rows, row, label, weights[row])
    assert not (weights % WEIGHT_STEP).any()


def test_removing_everything_leaves_nothing():
    texts, is_spam = zip(*SEEDS, strict=True)
    weigher, rows, counts = Weigher(), featurise(texts), featurise(HAM).summed(np.ones(len(HAM)))
    weights, _ = weigher.learn(rows, is_spam)
    weigher.add_counts(counts)
    assert weigher.trained

    for row, label in enumerate(is_spam):
        weigher.add_row(rows, row, label, -weights[row])
    weigher.add_counts(counts, -1)
    assert evidence(weigher) == evidence(Weigher())


def test_a_mistake_weighs_more_than_what_the_model_knew():
    weigher, rows = seeded(), featurise([SPAM[0]])
    assert weigher.error_weight(rows, 0, True) < 0.1
    assert 0.9 < weigher.error_weight(rows, 0, False) < 1


def test_ten_messages_of_each_class_train_it_however_alike_they_are():
    weigher = Weigher()
    weigher.learn(featurise([SPAM[0]] * 10 + [HAM[0]] * 10), [True] * 10 + [False] * 10)
    assert weigher.trained
