from hypothesis import given, settings
from hypothesis import strategies as st

from spamweir.features.batches import TextBatch
from spamweir.features.vectorizer import VECTORIZER
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.weighting import WEIGHT_STEP, error_weights
from tests.samples import ANY_TEXT, HAM, SPAM, teach, trained_model

SEEDS = [(text, text in SPAM) for pair in zip(SPAM, HAM, strict=True) for text in pair]
SPACED = ("c l a i m y o u r p r i z e", True)
LESSONS = st.lists(st.tuples(ANY_TEXT, st.booleans()), max_size=6).map(
    lambda more: tuple(zip(*SEEDS, SPACED, *more, strict=True))
)
few = settings(max_examples=25)


def weigh(model, texts, is_spam):
    return error_weights(model, TextBatch.of(texts), VECTORIZER.transform(texts), is_spam)


@few
@given(LESSONS)
def test_a_batch_is_weighed_one_message_after_another(lessons):
    stepwise = SparseMultinomialNB.empty()
    weights = weigh(stepwise, *lessons)

    for text, is_spam, weight in zip(*lessons, weights, strict=True):
        assert teach(stepwise, [text], is_spam) == [weight]
    assert not (weights % WEIGHT_STEP).any()


@few
@given(LESSONS)
def test_weighing_leaves_the_model_as_it_was(lessons):
    model = trained_model()
    before = hash(model.table.tobytes()), hash(model.feature_count_.tobytes("F"))
    weigh(model, *lessons)
    assert (hash(model.table.tobytes()), hash(model.feature_count_.tobytes("F"))) == before


def test_a_mistake_weighs_more_than_what_the_model_knew():
    assert weigh(trained_model(), SPAM[:1], True) < 0.1
    assert 0.9 < weigh(trained_model(), SPAM[:1], False) < 1


def test_ten_messages_of_each_class_train_it_however_alike_they_are():
    model = SparseMultinomialNB.empty()
    teach(model, [SPAM[0]] * 10 + [HAM[0]] * 10, [True] * 10 + [False] * 10)
    assert model.scorer().trained
