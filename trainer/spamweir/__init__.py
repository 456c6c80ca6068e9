"""A spam filter as a scikit-learn classifier, and all that the worker does without Kafka."""

from importlib import import_module
from typing import TYPE_CHECKING

from spamweir.errors import UserError
from spamweir.messages import Message

if TYPE_CHECKING:
    from spamweir.spam_filter import SpamFilter, load

__all__ = ["Message", "SpamFilter", "UserError", "load"]


def __getattr__(name: str) -> object:
    """Imports scikit-learn on first use, so that `spamweir --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("spamweir.spam_filter"), name)
