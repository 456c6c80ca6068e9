"""The tuned constants of learning from reports. Bounds on resources are in `feedback.limits`."""

from dataclasses import dataclass

from spamweir.reports import DAY


@dataclass(frozen=True)
class PolicyConfig:
    # A lesson's influence is bounded.
    size_limit: float = 2.0  # times the usual message's features; a larger one weighs less
    weekly_allowance: float = 1.5  # the weight that one reporter can teach

    # A few reporters who agree, or the operator, stop a campaign.
    quorum: int = 3
    variant_similarity: float = 0.4  # the share of their features that two variants have in common
    confidence_margin: float = 5.0  # log-odds past the threshold, so that variants pass it too
    max_weight: float = 64.0

    # Harm is measured before it is accepted, as the share of the guard set's spam that is lost.
    harm_allowance: float = 0.003  # for each named reporter
    pooled_harm_allowance: float = 0.015  # for all anonymous spam reports, and again for traffic
    blocked_cost: float = 10.0  # a share of good messages blocked counts this many times

    # The spam threshold follows the operator's budget.
    tail_share: float = 0.1  # the highest-scoring good messages, to which a tail is fitted
    tail_slope: float = 0.8  # real tails fall faster than an exponential, which would be 1
    seeds_to_lower: float = 200.0  # so many good seeds move it halfway down from the default
    seeds_to_raise: float = 70.0  # and so many halfway up, since blocking is the worse error
    min_threshold: float = 0.7  # below it, text that the model knows nothing of would be blocked
    max_threshold: float = 0.99  # some seeds that are labelled good are spam

    # Unreported traffic is the counterweight.
    credit_rate: float = 2.0  # the weight of traffic that may be learned for each of reported spam
    traffic_share: float = 0.165  # of the error weight, for an unreported message
    traffic_ceiling: float = 0.55  # the highest score at which an unreported message is drawn
    settled_threshold: float = 0.76  # no traffic is drawn while the threshold is below this

    # When the model is full, a lesson's weight counts half for each of these in its age.
    half_life: int = 90 * DAY


CONFIG = PolicyConfig()
