"""Replays labelled rows through the learner's own policy, as users would report them."""

import random
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from spamweir.errors import UserError
from spamweir.feedback import Policy
from spamweir.messages import Message, Messages
from spamweir.model.scoring import Scorer
from spamweir.model.verdicts import NO_OPINION
from spamweir.reports import Label, Report
from spamweir.store.lesson_store import LessonStore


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
    as_deployed: bool = False  # users never see, and so never report, a blocked message
    anonymous: bool = False
    interval: int = 1000  # milliseconds between two messages

    def __post_init__(self) -> None:
        if not (0 <= self.report_spam <= 1 and 0 <= self.report_ham <= 1):
            raise UserError("The share of messages that users report must be from 0 to 1.")
        if min(self.labelled_first, self.delay, self.grace or 0) < 0:
            raise UserError("A number of messages cannot be negative.")


class Scored(NamedTuple):
    """A row's score before it was learned, and the spam threshold at that moment."""

    score: float
    spam_threshold: float


def simulate(
    messages: Iterable[Message],
    is_spam: Iterable[bool],
    reporting: Reporting | None = None,
    policy: Policy | None = None,
) -> Iterator[Scored]:
    """Score each row and then learn it. With no `reporting`, the operator labels every row."""
    policy = policy or Policy(LessonStore())
    scorer = Scorer(policy.store.model.table)
    labelled_first = reporting.labelled_first if reporting else float("inf")
    reporting = reporting or Reporting()
    grace = reporting.delay if reporting.grace is None else reporting.grace
    chance = random.Random(reporting.seed)
    reports: deque[Report] = deque()
    traffic: deque[Message] = deque()

    for row, (message, spam) in enumerate(zip(messages, is_spam, strict=True)):
        scored = Scored(float(scorer.score(Messages([message.text]))[0]), policy.spam_threshold())
        yield scored

        now = (row + 1) * reporting.interval
        label: Label = "spam" if spam else "ham"
        if row < labelled_first:
            policy.take([Report(message, label, time=now, operator=True, seed=True)], now)
        else:
            traffic.append(message)
            share = reporting.report_spam if spam else reporting.report_ham
            if chance.random() < share and _is_noticed(scored, spam, reporting):
                due = now + reporting.delay * reporting.interval
                reporter = None if reporting.anonymous else f"user {row}"
                reports.append(Report(message, label, reporter, due))

        if reports and reports[0].time <= now:
            policy.take([reports.popleft()], now)
        if len(traffic) > grace:
            policy.offer([traffic.popleft()])
        policy.settle(now)
        policy.drain()


def _is_noticed(scored: Scored, is_spam: bool, reporting: Reporting) -> bool:
    if reporting.as_deployed and scored.score > scored.spam_threshold:
        return False
    return not reporting.only_mistakes or (scored.score > NO_OPINION) != is_spam
