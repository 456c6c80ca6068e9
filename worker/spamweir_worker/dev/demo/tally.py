"""What the demo has seen so far."""

import time
from collections import Counter, deque
from dataclasses import dataclass, field

from spamweir_worker.dev.demo.schedule import STAGES, DemoMessage

RATE_WINDOW_SECONDS = 3
RECENT_KEPT = 30


@dataclass(frozen=True)
class ScoredMessage:
    """A message with its verdict."""

    message: DemoMessage
    verdict: str
    score: float

    @property
    def needs_report(self) -> bool:
        is_spam = self.message.is_spam
        return is_spam is not None and self.verdict != ("spam" if is_spam else "ham")


@dataclass
class Scorecard:
    """Counts of verdicts on spam and on good messages. Unsure is never counted as right."""

    spam: Counter[str] = field(default_factory=Counter)
    good: Counter[str] = field(default_factory=Counter)

    def add(self, scored: ScoredMessage) -> None:
        (self.spam if scored.message.is_spam else self.good)[scored.verdict] += 1

    @property
    def total(self) -> int:
        return self.spam.total() + self.good.total()

    @property
    def right(self) -> int:
        return self.spam["spam"] + self.good["ham"]

    @property
    def unsure(self) -> int:
        return self.spam["unsure"] + self.good["unsure"]


class Tally:
    def __init__(self) -> None:
        self.verdicts: Counter[str] = Counter()
        self.reports = 0
        self.stages = [Scorecard() for _ in range(STAGES)]
        self.overall = Scorecard()
        self.campaign: list[ScoredMessage] = []
        self.campaign_reports = 0
        self.recent: deque[ScoredMessage] = deque(maxlen=RECENT_KEPT)
        self._arrivals: deque[float] = deque()

    def add(self, scored: ScoredMessage) -> None:
        message = scored.message
        self.verdicts[scored.verdict] += 1
        self.recent.append(scored)
        self._arrivals.append(time.monotonic())
        self._forget_old_arrivals()
        if message.stage is not None:
            self.stages[message.stage].add(scored)
            self.overall.add(scored)
        if message.campaign is not None:
            if not self._in_campaign(message):
                self.campaign, self.campaign_reports = [], 0
            self.campaign.append(scored)

    def add_report(self, message: DemoMessage) -> None:
        self.reports += 1
        self.campaign_reports += self._in_campaign(message)

    def rate(self) -> float:
        """Verdicts a second, lately."""
        self._forget_old_arrivals()
        return len(self._arrivals) / RATE_WINDOW_SECONDS

    def _in_campaign(self, message: DemoMessage) -> bool:
        return bool(self.campaign) and self.campaign[0].message.campaign == message.campaign

    def _forget_old_arrivals(self) -> None:
        horizon = time.monotonic() - RATE_WINDOW_SECONDS
        while self._arrivals and self._arrivals[0] < horizon:
            self._arrivals.popleft()
