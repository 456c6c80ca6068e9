"""Why a record becomes a dead letter."""

from typing import Literal, get_args

Reason = Literal[
    "null_value",
    "not_json",
    "too_deep",
    "wrong_type",
    "no_text",
    "unknown_label",
    "unknown_command",
    "too_large",
    "corrupt",
    "refused",
]
REASONS: tuple[Reason, ...] = get_args(Reason)
Refusals = dict[int, Reason]
"""Why the record in each of these rows cannot be read, or cannot be passed on."""
