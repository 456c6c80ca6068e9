"""Replays labelled rows through the learner's own policy, as users would report them."""

import random
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from spamweir.errors import UserError
from spamweir.feedback import Policy
from spamweir.messages import Message
from spamweir.model.verdicts import NO_OPINION
from spamweir.reports import Label, Report

MESSAGE_INTERVAL = 1000  # milliseconds


@dataclass(frozen=True)
class Reporting:
    """Who reports what. The operator labels the first rows, and each later report is a new user's.

    `delay` and `grace` count messages. By default the grace period just covers the delay.
    """

    labelled_first: int = 0
    report_spam: float = 1.0
    report_ham: float = 0.0
    only_mistakes: bool = False
    delay: int = 0
    seed: int = 0
    grace: int | None = None

    def __post_init__(self) -> None:
        if not (0 <= self.report_spam <= 1 and 0 <= self.report_ham <= 1):
            raise UserError("The share of messages that users report must be from 0 to 1.")
        if min(self.labelled_first, self.delay, self.grace or 0) < 0:
            raise UserError("A number of messages cannot be negative.")


def simulate(
    messages: Iterable[Message], is_spam: Iterable[bool], reporting: Reporting | None = None
) -> Iterator[float]:
    """Yield each row's score before it is learned. With no `reporting`, every row is labelled."""
    policy = Policy({})
    labelled_first = reporting.labelled_first if reporting else float("inf")
    reporting = reporting or Reporting()
    grace = reporting.delay if reporting.grace is None else reporting.grace
    chance = random.Random(reporting.seed)
    reports: deque[Report] = deque()
    traffic: deque[Message] = deque()

    for row, (message, spam) in enumerate(zip(messages, is_spam, strict=True)):
        [score] = policy.score([message])
        yield score

        now = row * MESSAGE_INTERVAL
        label: Label = "spam" if spam else "ham"
        if row < labelled_first:
            policy.take([Report(message, label, time=now, operator=True, seed=True)])
        else:
            traffic.append(message)
            noticed = not reporting.only_mistakes or (score > NO_OPINION) != spam
            share = reporting.report_spam if spam else reporting.report_ham
            if chance.random() < share and noticed:
                due = now + reporting.delay * MESSAGE_INTERVAL
                reports.append(Report(message, label, f"user {row}", due))

        if reports and reports[0].time <= now:
            policy.take([reports.popleft()])
        if len(traffic) > grace:
            policy.offer([traffic.popleft()])
        policy.settle(now)
        policy.drain()
