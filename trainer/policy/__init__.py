"""How reports become lessons. Free of I/O, so the worker and the simulation share it."""

from trainer.policy.policy import Policy
from trainer.policy.shedding import MAX_LESSONS

__all__ = ["MAX_LESSONS", "Policy"]
