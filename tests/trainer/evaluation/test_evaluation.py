import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import accuracy_score, matthews_corrcoef
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from spamweir.datasets import Corpus, read_corpus
from spamweir.evaluation import validation
from spamweir.evaluation.candidates import ScoredRound, textbook_recipes
from spamweir.evaluation.metrics import (
    EVEN_ODDS,
    Choice,
    Predictions,
    figures,
    intervals,
    missed_at_equal_blocking,
)
from spamweir.evaluation.results import Evaluation, summarise
from spamweir.evaluation.simulation import Scored
from spamweir.messages import Messages
from spamweir.model.verdicts import Budget, Thresholds

NUMBERED = Corpus(Messages([str(row) for row in range(40)]), np.arange(40) % 3 == 0)


class Spy:
    """Gives each row its own number as its score, and fails if it has learned that row."""

    def in_rounds(self, corpus, rounds):
        for learned, held_out in rounds:
            assert not set(learned) & set(held_out)
            yield ScoredRound(np.array(corpus.take(held_out).texts, float))

    def online(self, corpus):
        return (Scored(float(text), 0.5) for text in corpus.texts)


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1))
def test_figures_equal_scikit_learns(rows):
    scores, is_spam = map(np.array, zip(*rows, strict=True))
    found = figures(scores, is_spam, Thresholds(0.2, 0.7))
    assert found.mcc == pytest.approx(matthews_corrcoef(is_spam, scores > 0.7))
    assert found.accuracy == pytest.approx(accuracy_score(is_spam, scores > 0.7))


def test_a_worked_example():
    corpus = Corpus(Messages(list("xabcde")), np.array([0, 1, 1, 1, 0, 0], bool))
    scores = np.array([1.0, 0.95, 0.6, 0.1, 0.85, 0.05])
    predictions = Predictions.of(scores, np.full(6, 0.8), ham_threshold=0.4)
    results = summarise(corpus, Evaluation("", np.arange(1, 6), predictions, 0.4, Budget()))
    at = results.at_thresholds
    assert (at.spam_caught, at.good_blocked, at.unsure, at.errors) == (1 / 3, 1 / 2, 1 / 5, 3)
    assert at.confusion["ham"] == {"ham": 1, "unsure": 0, "spam": 1}
    assert results.at_even_odds.errors == 2
    assert results.one_minus_auc == pytest.approx(2 / 6)
    assert Choice(0.9, spam=1 / 3, ham=0) in results.threshold_choices["spam"]
    assert Choice(0.2, spam=1 / 3, ham=1 / 2) in results.threshold_choices["ham"]
    assert [(each.row, each.text) for each in results.worst_mistakes] == [(5, "d"), (4, "c")]


def test_each_row_counts_by_the_threshold_of_its_moment():
    corpus = Corpus(Messages(list("abc")), np.array([1, 1, 0], bool))
    predictions = Predictions.of(np.full(3, 0.8), np.array([0.9, 0.7, 0.75]), ham_threshold=0.3)
    results = summarise(corpus, Evaluation("", np.arange(3), predictions, 0.3, Budget(0.01)))
    at = results.at_thresholds
    assert (at.spam_caught, at.spam_delivered, at.good_blocked) == (0.5, 0.5, 1)
    assert (results.thresholds.spam, results.spam_threshold_range) == (0.75, (0.7, 0.9))
    assert results.max_good_blocked == 0.01


def test_no_good_message_blocked_of_a_thousand_still_allows_a_third_of_a_percent():
    found = intervals(figures(np.zeros(1000), np.zeros(1000, bool), Thresholds()))
    assert found["good_blocked"] == pytest.approx((0, 1 - 0.025 ** (1 / 1000)))
    assert found["spam_caught"] is None


def test_missed_at_equal_blocking_is_the_mean_of_three_thresholds():
    scores = np.concatenate([np.linspace(0, 1, 1001), [0.999, 0.996, 0.992, 0.5]])
    assert missed_at_equal_blocking(scores, np.arange(1005) > 1000) == (3 + 2 + 1) / 12


@pytest.mark.parametrize(
    ("protocol", "counted"),
    [
        (validation.split(NUMBERED, 0.8, seed=1), 8),
        (validation.train_first(NUMBERED, 10), 30),
        (validation.folds(NUMBERED, 4, seed=1), 40),
        (validation.online(NUMBERED, skip=15, shuffle_seed=1), 25),
    ],
)
def test_scores_come_back_in_row_order_and_never_from_learned_rows(protocol, counted):
    steps = []
    scores, _ = protocol.scores(NUMBERED, Spy(), steps.append)
    assert len(set(protocol.counted)) == counted
    assert scores[protocol.counted].tolist() == protocol.counted.tolist()
    assert sum(steps) == protocol.steps


def test_what_would_mislead_is_pointed_out():
    corpus = Corpus(Messages(list("abab")), np.array([0, 0, 1, 1], bool))
    assert "sorted by label" in validation.online(corpus).caveat(corpus)
    assert "2 of the counted rows repeat" in validation.train_first(corpus, 2).caveat(corpus)
    assert validation.online(NUMBERED).caveat(NUMBERED) is None


TEXTS = ["win cash", "see you", "win win now", "you win", "cash for you now", "new words"]
WORDY = Corpus(Messages(TEXTS), np.array([1, 0, 1, 0, 1, 0], bool))
NEXT_ROWS = [(np.arange(row), np.array([row])) for row in range(2, len(TEXTS))]


@pytest.mark.parametrize(
    ("recipe", "vectorizer"),
    [
        (textbook_recipes(alpha=0.5, stop_words=True)[0], CountVectorizer(stop_words="english")),
        (textbook_recipes(alpha=0.5)[1], TfidfVectorizer()),
    ],
)
def test_a_recipe_equals_its_stock_pipeline_fitted_on_the_learned_rows(recipe, vectorizer):
    stock = make_pipeline(vectorizer, MultinomialNB(alpha=0.5))
    results = recipe.in_rounds(WORDY, NEXT_ROWS)
    for (learned, [row]), (scores, _) in zip(NEXT_ROWS, results, strict=True):
        stock.fit(TEXTS[:row], WORDY.is_spam[learned])
        assert scores == pytest.approx(stock.predict_proba([TEXTS[row]])[:, 1])


def test_the_online_recipe_equals_refitting_before_each_row():
    counts, _ = textbook_recipes(alpha=0.5)
    refitted = np.concatenate([each.scores for each in counts.in_rounds(WORDY, NEXT_ROWS)])
    assert [row.score for row in counts.online(WORDY)] == pytest.approx([0.5, 0.5, *refitted])


def test_the_tfidf_recipe_gives_its_known_accuracy(corpora):
    corpus = read_corpus([corpora / "originals" / "SMSSpamCollection"])
    protocol = validation.split(corpus, 0.8, seed=2_000_000)
    scores, _ = protocol.scores(corpus, textbook_recipes()[1], lambda _: None)
    rows = protocol.counted
    accuracy = figures(scores[rows], corpus.is_spam[rows], EVEN_ODDS).accuracy
    assert accuracy == pytest.approx(0.962, abs=0.002)
