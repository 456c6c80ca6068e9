import numpy as np
import pytest

from spamweir import SpamFilter
from spamweir.datasets import Corpus, read_corpus
from spamweir.evaluation import validation
from spamweir.evaluation.candidates import SpamweirCandidate
from spamweir.evaluation.runs import evaluate_learning, evaluate_model, lessons_caveat
from spamweir.feedback import Policy
from spamweir.messages import Message, Messages
from spamweir.model.verdicts import VERDICTS, Budget
from spamweir.reports import Report


@pytest.fixture(scope="module")
def corpus(corpora):
    return read_corpus([corpora / "comments_en.jsonl"])


@pytest.mark.parametrize("budget", [Budget(), Budget(0.05), Budget(fixed_threshold=0.6)])
def test_a_round_gives_the_verdicts_of_its_own_model(corpus, budget):
    protocol = validation.folds(corpus, 2, seed=0)
    found = evaluate_learning(corpus, protocol, SpamweirCandidate(budget=budget)).predictions
    for learned, held_out in protocol.rounds:
        model = SpamFilter(
            max_good_blocked=budget.max_good_blocked, spam_threshold=budget.fixed_threshold
        ).fit(corpus.take(learned).texts, corpus.is_spam[learned])
        expected = [each.verdict for each in model.classify(corpus.take(held_out).texts)]
        assert [VERDICTS[code] for code in found.verdicts[held_out]] == expected


def test_online_a_larger_budget_lowers_the_threshold(corpus):
    protocol = validation.online(corpus)
    strict, lax = (
        evaluate_learning(corpus, protocol, SpamweirCandidate(budget=Budget(share))).predictions
        for share in (0.001, 0.05)
    )
    assert strict.spam_thresholds[0] == lax.spam_thresholds[0] == 0.9
    assert strict.spam_thresholds[-1] > lax.spam_thresholds[-1]


def test_an_existing_model_is_counted_with_its_rules_and_its_lessons_are_pointed_out(corpus):
    model = SpamFilter(spam_threshold=1).fit(corpus.texts[:500], corpus.is_spam[:500])
    rows = Corpus(Messages(["buy it now", "buy it today"]), np.array([True, True]))
    assert lessons_caveat(rows, model) is None
    Policy(model.store_).take([Report(Message("buy it now"), "spam", operator=True)], now=0)

    verdicts = evaluate_model(rows, model, "").predictions.verdicts
    assert [VERDICTS[code] for code in verdicts] == ["spam", "unsure"]
    assert "1 of the 2 rows" in lessons_caveat(rows, model)
