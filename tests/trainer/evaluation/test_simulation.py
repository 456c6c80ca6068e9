import json

import numpy as np
import pytest

from spamweir.errors import UserError
from spamweir.evaluation.simulation import Reporting, Users, simulate
from spamweir.messages import Messages
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.scoring import Scorer
from tests.samples import teach
from tests.trainer.feedback.harness import HAM_PARTS, written


@pytest.fixture(scope="module")
def rows(corpora):
    rows = [json.loads(line) for line in (corpora / "sms_zh.jsonl").read_bytes().splitlines()]
    rows = np.random.RandomState(11).permutation(rows)[:5000]
    return [row["text"] for row in rows], np.array([row["label"] == "spam" for row in rows])


def scores(rows, reporting=None):
    return np.array([row.score for row in simulate(Messages(rows[0]), rows[1], reporting)])


def test_with_every_row_labelled_it_is_plain_online_learning(rows):
    model, expected = SparseMultinomialNB.empty(), []
    for text, is_spam in zip(*rows, strict=True):
        expected += Scorer(model.table).score([text]).tolist()
        teach(model, [text], is_spam)
    assert scores(rows).tolist() == expected


@pytest.mark.parametrize(
    ("reporting", "least_caught"),
    [
        (Reporting(500, delay=50), 0.9),
        (Reporting(500, 0.5, only_mistakes=True, delay=50), 0.8),
        (Reporting(0, 0.5, only_mistakes=True, delay=50), 0.5),
    ],
)
def test_spam_only_reports_do_not_drift_into_blocking_good_messages(rows, reporting, least_caught):
    result, thresholds = np.array(list(simulate(Messages(rows[0]), rows[1], reporting))).T
    is_spam = rows[1]
    for stretch in np.array_split((result > thresholds)[~is_spam], 4):
        assert np.mean(stretch) < 0.02
    late, is_spam = result[2500:], is_spam[2500:]
    assert np.mean((late > thresholds[2500:])[~is_spam]) < 0.01
    assert np.mean(late[is_spam] > 0.5) > least_caught


def test_a_report_teaches_only_after_its_delay():
    texts = written(HAM_PARTS, 30) + [f"win cash {n}" for n in range(30)] + ["free ringtones"] * 9
    result = scores((texts, [False] * 30 + [True] * 39), Reporting(60, delay=5))[60:]
    assert len(set(result[:6])) == 1
    assert result[6] > result[5]


def test_a_learner_that_works_in_steps_changes_the_model_only_then():
    texts = written(HAM_PARTS, 30) + [f"win cash {n}" for n in range(30)] + ["free ringtones"] * 9
    result = scores((texts, [False] * 30 + [True] * 39), Reporting(60, learn_every=8))[60:]
    assert len(set(result[:5])) == 1
    assert result[5] > result[4]


def test_as_deployed_the_same_users_report_all_but_the_blocked():
    seeing, deployed = (Users(Reporting(0, 0.5, as_deployed=it)) for it in (False, True))
    for is_blocked in [True, False] * 50:
        expected = seeing.will_report(True, 0.8, is_blocked) and not is_blocked
        assert deployed.will_report(True, 0.8, is_blocked) == expected


@pytest.mark.parametrize(
    "wrong", [{"report_spam": 1.5}, {"report_ham": -1}, {"delay": -1}, {"learn_every": 0}]
)
def test_impossible_reporting_is_refused(wrong):
    with pytest.raises(UserError):
        Reporting(**wrong)
