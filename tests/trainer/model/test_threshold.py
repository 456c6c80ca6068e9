from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from spamweir.config import CONFIG
from spamweir.errors import UserError
from spamweir.model.threshold import DEFAULT_LOG_ODDS, spam_threshold, threshold_log_odds
from spamweir.model.verdicts import DEFAULT_BUDGET, Budget

SAMPLES = st.lists(st.floats(-30, 30), max_size=400).map(np.array)
SHARES = st.floats(1e-5, 0.5)


def test_the_default_serves_until_there_is_evidence():
    assert spam_threshold(np.full(9, -5.0), DEFAULT_BUDGET, CONFIG) == 0.9


@given(SAMPLES, SHARES, SHARES)
def test_it_stays_within_its_bounds_and_falls_as_the_budget_grows(good, one, other):
    strict, lax = (spam_threshold(good, Budget(share), CONFIG) for share in sorted([one, other]))
    assert CONFIG.min_threshold <= lax <= strict <= CONFIG.max_threshold


@pytest.mark.parametrize("share", [0.001, 0.003, 0.02])
def test_it_blocks_about_the_budget_of_a_bell_curve(share):
    chance = np.random.default_rng(0)
    samples, fresh = chance.normal(-2, 1.6, (50, 1000)), expit(chance.normal(-2, 1.6, 200_000))
    blocked = [np.mean(fresh > spam_threshold(good, Budget(share), CONFIG)) for good in samples]
    assert share / 2 < np.mean(blocked) < 1.3 * share


def test_a_fixed_threshold_is_used_as_it_is():
    assert spam_threshold(np.zeros(500), Budget(fixed_threshold=0.55555), CONFIG) == 0.55555


@pytest.mark.parametrize("share", [0, 1, -0.1, float("nan")])
def test_an_impossible_budget_is_refused(share):
    with pytest.raises(UserError, match="above 0% and below 100%"):
        Budget(share)


def test_a_small_sample_raises_it_further_than_it_lowers_it():
    trusting = replace(CONFIG, seeds_to_lower=0, seeds_to_raise=0)
    good = np.random.default_rng(0).normal(0, 1, 200)
    good += DEFAULT_LOG_ODDS - threshold_log_odds(good, DEFAULT_BUDGET, trusting)
    up, down = (threshold_log_odds(good + shift, DEFAULT_BUDGET, CONFIG) for shift in (1, -1))
    assert 1 > up - DEFAULT_LOG_ODDS > DEFAULT_LOG_ODDS - down > 0


@pytest.mark.parametrize(("blocked_by_parts", "expected"), [(2, 0.7), (3, 0.953)])
def test_parts_raise_it_only_when_they_block_more_than_two(blocked_by_parts, expected):
    good, parts = np.full(400, -5.0), np.full(400, -np.inf)
    parts[:blocked_by_parts] = 3.0
    assert spam_threshold(good, Budget(), CONFIG, parts) == expected
