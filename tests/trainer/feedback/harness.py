"""A policy with a follower, and model-written messages to try it on."""

import random
from itertools import count

from spamweir.feedback import Policy
from spamweir.messages import Message, Messages
from spamweir.model.verdicts import VERDICTS, Thresholds
from spamweir.reports import Report
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Lesson, decode_entry, encode_entry, lesson_key

SPAM, HAM = Thresholds().spam, Thresholds().ham
START = 1_800_000_000_000
NAMES = ["Ana", "Bo", "Chen", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun"]
HAM_PARTS = (
    ["hey", "morning", "sorry", "ok", "thanks", "btw", "mum says", "haha yes"],
    ["shall we meet", "I will be late", "dinner is ready", "the bus left", "can you call me"],
    ["at the station", "after work", "near the park", "at your place", "before the film"],
    ["tonight", "tomorrow", "on friday", "in a bit", "if it stops raining", "love you"],
)
SPAM_PARTS = (
    ["URGENT!", "WINNER!", "Congratulations!", "FINAL NOTICE:", "Exclusive offer:"],
    ["Claim a cash prize", "Get free ringtones", "Win a luxury cruise", "Unlock casino bonus"],
    ["worth £900", "worth £2000", "guaranteed", "with no deposit", "for VIP members"],
    ["txt WIN to 80082", "dial 09061701461", "visit www.prize.example", "reply YES 150p/msg"],
)


def written(parts, number, seed=0):
    chance = random.Random(seed)
    return [f"{' '.join(map(chance.choice, parts))} {chance.choice(NAMES)}" for _ in range(number)]


def code(number):
    return f"Your verification code is {100_003 + 7919 * number}. Do not share it with anyone."


def campaign(number):
    return (
        f"{NAMES[number % 10]}, your parcel {48_211 + 977 * number} is held at our depot. "
        f"Settle the customs fee at http://{NAMES[number % 7].lower()}{number}.example/pay"
    )


class Cluster:
    """A learner, and a replica that sees only what the learner writes."""

    def __init__(self, entries=None, **options):
        self.store = LessonStore((entries or {}).items())
        self.policy = Policy(LessonStore(self.store.entries.items()), **options)
        self._clock = count(START)

    @property
    def entries(self):
        return dict(self.store.entries)

    def now(self):
        return next(self._clock)

    def report(self, text, label, reporter=None, *, operator=False, time=None):
        [receipt] = self.take(
            [Report(Message(text), label, reporter, time or self.now(), operator)]
        )
        return receipt.outcome

    def crowd(self, texts, label, prefix="user"):
        """Each text is reported by another user."""
        return [self.report(text, label, f"{prefix} {n}") for n, text in enumerate(texts)]

    def take(self, reports, now=None):
        receipts = self.policy.take(reports, now or self.now())
        self.settle()
        return receipts

    def forget(self, **whose):
        undone = self.policy.forget(**whose, now=self.now())
        self.settle()
        return undone

    def accept(self, **whose):
        accepted = self.policy.accept(**whose, now=self.now())
        self.settle()
        return accepted

    def restore(self, entries):
        self.policy.restore(entries)
        self.settle()

    def settle(self, now=None):
        shed = self.policy.settle(now or self.now())
        self.store.apply(
            (key, entry and decode_entry(encode_entry(entry))) for key, entry in self.policy.drain()
        )
        return shed

    def scores(self, texts):
        return self.store.model.scorer().score(texts)

    def score(self, text):
        return self.scores([text])[0]

    @property
    def threshold(self):
        return self.policy.spam_threshold(exact=True)

    def verdicts(self, texts):
        thresholds = Thresholds(spam=self.threshold)
        indexes, _ = self.store.rules.decide(Messages(texts), self.scores(texts), thresholds)
        return {VERDICTS[index] for index in indexes}

    def lesson(self, text):
        return self.store.entries.get(lesson_key(Message(text)))

    def lessons(self):
        return {key: entry for key, entry in self.entries.items() if isinstance(entry, Lesson)}
