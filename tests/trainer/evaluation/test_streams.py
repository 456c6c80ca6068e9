from dataclasses import fields

import numpy as np
import pytest

from benchmarks.ablation import NEUTRAL
from benchmarks.streams import ORDERS, Measured, in_waves
from spamweir.config import PolicyConfig
from spamweir.datasets import Corpus
from spamweir.messages import Messages

CAMPAIGNS = [letter * 9 for letter in "abcdefghijklmnopqrst"]
CORPUS = Corpus(Messages(CAMPAIGNS * 10 + ["hello"] * 2000), np.arange(2200) < 200)


@pytest.mark.parametrize("order", ORDERS.values())
def test_an_order_has_every_row_once_and_follows_its_seed(order):
    assert sorted(order(CORPUS, 0)) == list(range(len(CORPUS)))
    assert order(CORPUS, 0).tolist() == order(CORPUS, 0).tolist() != order(CORPUS, 1).tolist()


def test_a_campaign_lasts_a_seventh_of_the_stream():
    texts = np.array(CORPUS.take(in_waves(CORPUS, 0)).texts)
    for campaign in CAMPAIGNS:
        places = np.flatnonzero(texts == campaign) / len(texts)
        assert np.diff([*places, places[0] + 1]).max() > 0.8  # It may wrap around the end.


def test_rows_count_by_their_verdicts():
    is_spam, is_blocked = np.array([[1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0]], bool)
    found = Measured.of(is_spam, np.full(6, 0.8), is_blocked)
    assert (found.good_blocked, found.spam_delivered) == (0.25, 0.5)


def test_every_constant_of_the_policy_has_an_ablation():
    assert set(NEUTRAL) == {field.name for field in fields(PolicyConfig)}
