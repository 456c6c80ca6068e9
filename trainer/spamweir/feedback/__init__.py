"""How reports become lessons. Free of I/O, so the worker and the simulation share it."""

from spamweir.feedback.policy import Policy

__all__ = ["Policy"]
