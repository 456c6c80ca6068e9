import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import spamweir
from spamweir import Message, SpamFilter
from spamweir.datasets import read_corpus
from tests.samples import HAM, SPAM

TEXTS = SPAM + HAM
IS_SPAM = np.array([True] * len(SPAM) + [False] * len(HAM))
WORDS = np.where(IS_SPAM, "spam", "ham")


@pytest.fixture
def fitted():
    return SpamFilter().fit(TEXTS, WORDS)


@pytest.mark.parametrize("learn", [SpamFilter.fit, SpamFilter.partial_fit])
@pytest.mark.parametrize(
    "labels", [WORDS.tolist(), WORDS.astype(object), IS_SPAM, IS_SPAM * 1, IS_SPAM * 1.0]
)
def test_it_predicts_labels_as_they_were_spelled(learn, labels):
    predicted = learn(SpamFilter(), TEXTS, labels).predict(TEXTS).tolist()
    assert list(map(repr, predicted)) == list(map(repr, np.asarray(labels).tolist()))


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_scikit_learn_can_cross_validate_it(scoring):
    assert is_classifier(SpamFilter())
    assert cross_val_score(SpamFilter(), TEXTS, WORDS, cv=3, scoring=scoring).min() > 0.9


def test_scikit_learn_can_search_its_parameters():
    search = GridSearchCV(SpamFilter(), {"max_lessons": [4, 100]}, cv=2).fit(TEXTS, IS_SPAM)
    assert search.best_params_ == {"max_lessons": 100}


def test_a_clone_has_the_parameters_and_nothing_learned(fitted):
    copy = clone(fitted.set_params(ham_threshold=0.1))
    assert copy.ham_threshold == 0.1
    with pytest.raises(NotFittedError):
        copy.predict(TEXTS)


def test_partial_fit_in_pieces_equals_partial_fit_at_once():
    rows = np.random.default_rng(0).permutation(len(TEXTS))
    texts, labels = np.array(TEXTS)[rows], WORDS[rows]
    in_pieces = SpamFilter()
    for piece in np.array_split(np.arange(len(rows)), 5):
        in_pieces = pickle.loads(pickle.dumps(in_pieces.partial_fit(texts[piece], labels[piece])))
    at_once = SpamFilter().partial_fit(texts, labels)
    assert in_pieces.classify(TEXTS) == at_once.classify(TEXTS)


def test_partial_fit_goes_on_from_fit_and_a_new_label_replaces_the_old(fitted):
    before = fitted.classify(HAM[:1])[0].score
    fitted.partial_fit(HAM[:1], ["spam"])
    assert fitted.store_.lessons == {"spam": len(SPAM) + 1, "ham": len(HAM) - 1}
    assert fitted.classify(HAM[:1])[0].score > before


def test_classify_applies_the_thresholds(fitted):
    texts = [SPAM[0], Message(HAM[0]), "Привет, как дела?"]
    assert [each.verdict for each in fitted.classify(texts)] == ["spam", "ham", "unsure"]
    assert [each.score for each in fitted.classify(texts)] == [*fitted.predict_proba(texts)[:, 1]]
    assert fitted.set_params(spam_threshold=1).classify(texts)[0].verdict == "unsure"


def test_a_saved_filter_classifies_and_explains_alike(fitted, tmp_path):
    fitted.save(str(tmp_path / "spam.model"))
    loaded = spamweir.load(tmp_path / "spam.model")
    assert loaded.classify(TEXTS) == fitted.classify(TEXTS)
    assert loaded.explain(SPAM[0]) == fitted.explain(SPAM[0])
    assert loaded.predict(TEXTS).tolist() == WORDS.tolist()


def test_too_few_rows_give_no_opinion():
    fitted = SpamFilter().fit(["win cash", "see you"], [1, 0])
    assert not fitted.trained
    assert fitted.classify(["win cash"])[0].verdict == "unsure"


@pytest.mark.parametrize("method", ["predict", "predict_proba", "classify"])
@pytest.mark.parametrize(
    ("given", "error", "cause"),
    [
        ("free prize", ValueError, "not one string"),
        (np.array([["free", "prize"]]), ValueError, "not a table"),
        (["free", float("nan")], TypeError, "Row 1 is of type float"),
    ],
)
def test_what_is_no_list_of_texts_is_refused(fitted, method, given, error, cause):
    with pytest.raises(error, match=cause):
        getattr(fitted, method)(given)


@pytest.mark.parametrize("learn", [SpamFilter.fit, SpamFilter.partial_fit])
@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        ("ab", [0, 1], "not one string"),
        (["a", "b"], ["ham", "junk"], "not 'junk'"),
        (["a", "b"], [-1, 1], "not -1"),
        (["a", "b"], [1], "inconsistent numbers"),
    ],
)
def test_bad_training_data_is_refused(learn, texts, labels, cause):
    with pytest.raises(ValueError, match=cause):
        learn(SpamFilter(), texts, labels)


def test_a_larger_budget_lowers_the_threshold_and_a_number_fixes_it(corpora):
    corpus = read_corpus([corpora / "sms_zh.jsonl"])
    fitted = SpamFilter().fit(corpus.messages, corpus.is_spam)
    default = fitted.thresholds_.spam
    assert fitted.set_params(max_good_blocked=0.02).thresholds_.spam < default
    assert fitted.set_params(spam_threshold=0.6).thresholds_.spam == 0.6
