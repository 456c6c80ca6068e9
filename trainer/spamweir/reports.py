"""A report is someone's word on one message."""

from typing import Literal, NamedTuple, get_args

import msgspec

from spamweir.messages import Message

Label = Literal["spam", "ham"]
ReportLabel = Literal[Label, "retract"]
Outcome = Literal["learned", "held", "duplicate", "limited", "retracted", "invalid"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
# The model's default cap. It is here so that settings can show it without loading NumPy.
MAX_LESSONS = 60_000
DAY = 24 * 3600 * 1000  # in milliseconds, as every time is


class Report(msgspec.Struct, frozen=True, gc=False):
    """`time` is in milliseconds. Users with no `reporter` count as one unknown user.

    `seed` marks the operator's report as a row of a training file. Such a row is one example
    among many, while the operator's other reports are corrections, which are final.
    """

    message: Message
    label: ReportLabel
    reporter: str | None = None
    time: int = 0
    operator: bool = False
    seed: bool = False


class Receipt(NamedTuple):
    """What became of a report, and whether it is a new complaint about the model."""

    outcome: Outcome
    contradicted: bool = False  # the score was on the other side of 0.5
    disputes_block: bool = False  # it says ham, and the score was above the spam threshold
