"""Each constant of the policy, with its mechanism switched off. `benchmarks.reports` runs them."""

import math
from dataclasses import fields, replace

from benchmarks.streams import AS_DEPLOYED
from spamweir.config import CONFIG, PolicyConfig
from spamweir.evaluation.simulation import Reporting

NO_LIMIT = 1_000_000

NEUTRAL = {
    "size_limit": math.inf,
    "weekly_allowance": math.inf,
    "quorum": NO_LIMIT,
    "variant_similarity": 1.0,
    "confidence_margin": 0.0,
    "max_weight": NO_LIMIT,
    "harm_allowance": math.inf,
    "pooled_harm_allowance": math.inf,
    "blocked_cost": 1.0,
    "guard_size": NO_LIMIT,
    "tail_share": 0.0,  # the threshold stays at its default
    "tail_slope": 1.0,
    "prior_messages": 0.0,
    "min_threshold": 0.5,
    "max_threshold": 1.0,
    "credit_rate": 0.0,  # no counterweight
    "traffic_share": 1.0,
    "settled_threshold": 0.0,
    "half_life": 2**62,
}
ANONYMOUS = replace(AS_DEPLOYED, anonymous=True)
ANONYMOUS_ONLY = ("pooled_harm_allowance",)  # no named report would show what these do


def ablations() -> dict[str, tuple[Reporting, PolicyConfig]]:
    """By the row's name. Raises KeyError for a constant that `NEUTRAL` lacks."""
    named = {"Defaults": (AS_DEPLOYED, CONFIG)}
    anonymous = {"Defaults, anonymous reports": (ANONYMOUS, CONFIG)}
    for field in fields(PolicyConfig):
        value = NEUTRAL[field.name]
        name, config = f"`{field.name}` = {value:g}", replace(CONFIG, **{field.name: value})
        if field.name in ANONYMOUS_ONLY:
            anonymous[name] = ANONYMOUS, config
        else:
            named[name] = AS_DEPLOYED, config
    return named | anonymous
