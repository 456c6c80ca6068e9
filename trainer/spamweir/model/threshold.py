"""The spam threshold that keeps to a budget of good messages blocked."""

import numpy as np
from scipy.special import expit, logit

from spamweir.config import PolicyConfig
from spamweir.model.scoring import Floats
from spamweir.model.verdicts import Budget, Thresholds

DEFAULT_LOG_ODDS = float(logit(Thresholds.spam))
DIGITS = 3
BY_CHANCE = 2  # messages that parts may block without moving the threshold


def threshold_log_odds(
    good: Floats, budget: Budget, config: PolicyConfig, parts: Floats | float = -np.inf
) -> float:
    """The threshold as log-odds, given those of a random sample of good messages, judged whole.

    A sample seldom reaches as far as a budget of 0.3%, so an exponential tail is fitted to its
    top and extended. A small sample moves the threshold only a little way from the default.
    `parts` are the log-odds of parts that overrule their messages. They jump, so are not fitted.
    """
    if budget.fixed_threshold is not None:
        return float(logit(min(budget.fixed_threshold, config.max_threshold)))  # Never infinite.
    in_tail = int(config.tail_share * len(good))
    if not in_tail:
        return DEFAULT_LOG_ODDS
    top = np.partition(good, -in_tail - 1)[-in_tail - 1 :]
    scale = config.tail_slope * (top[1:] - top[0]).mean()
    estimate = top[0] + scale * np.log(in_tail / len(good) / Budget.max_good_blocked)
    halfway = config.seeds_to_lower if estimate < DEFAULT_LOG_ODDS else config.seeds_to_raise
    blended = DEFAULT_LOG_ODDS + (estimate - DEFAULT_LOG_ODDS) * len(good) / (len(good) + halfway)
    # The default threshold belongs to the default budget, so any other follows the tail from there.
    blended += scale * np.log(Budget.max_good_blocked / budget.max_good_blocked)
    if affordable := int(budget.max_good_blocked * len(good)):  # The sample reaches that far.
        by_parts = _passed_by(np.maximum(good, parts), max(affordable, BY_CHANCE))
        blended = max(blended, _passed_by(good, affordable), by_parts)
    return float(min(max(blended, logit(config.min_threshold)), logit(config.max_threshold)))


def spam_threshold(
    good: Floats, budget: Budget, config: PolicyConfig, parts: Floats | float = -np.inf
) -> float:
    """The same as a score, rounded so that it can be shown and given back as a flag."""
    if budget.fixed_threshold is not None:
        return budget.fixed_threshold
    return round(float(expit(threshold_log_odds(good, budget, config, parts))), DIGITS)


def _passed_by(log_odds: Floats, count: int) -> float:
    """The lowest threshold that only this many of the log-odds are above."""
    return float(np.partition(log_odds, -count - 1)[-count - 1])
