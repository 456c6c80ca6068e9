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
    reporters: int | None = None  # this many users take turns, instead of a new one each time
    interval: int = 1000  # milliseconds between two messages
    # A real learner works in steps, which at a high rate span many messages.
    learn_every: int = 1
    sample_every: int = 1

    def __post_init__(self) -> None:
        if not (0 <= self.report_spam <= 1 and 0 <= self.report_ham <= 1):
            raise UserError("The share of messages that users report must be from 0 to 1.")
        if min(self.labelled_first, self.delay, self.grace or 0) < 0:
            raise UserError("A number of messages cannot be negative.")
        if min(self.learn_every, self.sample_every) < 1:
            raise UserError("The learner's steps must span at least one message.")


class Scored(NamedTuple):
    """A row's score before it was learned, and the spam threshold at that moment."""

    score: float
    spam_threshold: float


class Users:
    """Decides which messages get reported. Ask once for each unlabelled row, in order."""

    def __init__(self, reporting: Reporting) -> None:
        self._reporting, self._chance = reporting, random.Random(reporting.seed)

    def will_report(self, is_spam: bool, score: float, is_blocked: bool) -> bool:
        reporting = self._reporting
        # Every row gets a draw, so that two filters meet the same users.
        share = reporting.report_spam if is_spam else reporting.report_ham
        if self._chance.random() >= share or (reporting.as_deployed and is_blocked):
            return False
        return not reporting.only_mistakes or (score > NO_OPINION) != is_spam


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
    users = Users(reporting)
    reports: deque[Report] = deque()
    traffic: deque[Message] = deque()

    for row, (message, spam) in enumerate(zip(messages, is_spam, strict=True)):
        score = float(scorer.score(Messages([message.text]))[0])
        threshold = policy.spam_threshold(exact=row == labelled_first)
        yield Scored(score, threshold)

        now = (row + 1) * reporting.interval
        label: Label = "spam" if spam else "ham"
        if row < labelled_first:
            policy.take([Report(message, label, time=now, operator=True, seed=True)], now)
        else:
            traffic.append(message)
            if users.will_report(spam, score, is_blocked=score > threshold):
                due = now + reporting.delay * reporting.interval
                user = row % reporting.reporters if reporting.reporters else row
                reporter = None if reporting.anonymous else f"user {user}"
                reports.append(Report(message, label, reporter, due))

        if row % reporting.sample_every == 0 and len(traffic) > grace:
            policy.offer([traffic.popleft() for _ in range(len(traffic) - grace)])
        if row % reporting.learn_every == 0:
            while reports and reports[0].time <= now:
                policy.take([reports.popleft()], now)
            policy.settle(now)
            policy.drain()
