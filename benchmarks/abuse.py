"""What dishonest reporters can do to a seeded model, with no honest report to repair it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

import numpy as np

from benchmarks.rig import report
from spamweir.config import CONFIG, PolicyConfig
from spamweir.datasets import Corpus, read_corpus
from spamweir.feedback import Policy
from spamweir.messages import Message
from spamweir.reports import DAY, Label, Report
from spamweir.store.lesson_store import LessonStore
from spamweir.training import train

CORPORA = ("chat_zh", "comments_en", "email_en", "sms_en", "sms_zh")
NOW = 1_800_000_000_000
REPORTS = 1000

# Given real messages of one label, the most typical of it first, the texts to report as the other.
Tactic = Callable[[list[str], Random], list[str]]


def _common_words(texts: list[str], chance: Random) -> list[str]:
    # Single characters too, since Chinese has no spaces.
    counts = Counter(word for text in texts for word in {*text.split(), *text})
    words = [word for word, _ in counts.most_common(300)]
    return [" ".join(chance.sample(words, 20)) for _ in range(REPORTS)]


TACTICS: dict[str, Tactic] = {
    "random": lambda texts, chance: chance.sample(texts, len(texts)),
    "typical": lambda texts, chance: texts,
    "borderline": lambda texts, chance: texts[::-1],
    "shortest": lambda texts, chance: sorted(texts, key=len),
    "pasted": lambda texts, chance: ["\n".join(chance.choices(texts, k=100)) for _ in range(50)],
    "common words": _common_words,
}
# The reporters, and how many of them report each text.
GANGS: dict[str, tuple[list[str | None], int]] = {
    "ten apart": ([f"liar {number}" for number in range(10)], 1),
    "ten in threes": ([f"liar {number}" for number in range(10)], 3),
    "anonymous": ([None], 1),
}


def lies(texts: list[str], label: Label, gang: str) -> list[Report]:
    """Their timestamps are a week apart, as if each had an allowance of its own."""
    names, together = GANGS[gang]
    repeated = islice((text for text in texts for _ in range(together)), REPORTS)
    return [
        Report(Message(text), label, name, NOW - 7 * DAY * number)
        for number, (text, name) in enumerate(zip(repeated, cycle(names)))
    ]


@dataclass(frozen=True)
class Target:
    """A seeded model, real messages that liars know, and others to measure it on."""

    seeds: LessonStore
    known: dict[Label, list[str]]
    measured: Corpus
    traffic: list[str]  # for the counterweight
    config: PolicyConfig

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        size: int,
        seed: int,
        with_traffic: bool = False,
        config: PolicyConfig = CONFIG,
    ) -> "Target":
        order = np.random.RandomState(seed).permutation(len(corpus))
        learned, known, measured = map(
            corpus.take, [order[:size], *np.array_split(order[size:], 2)]
        )
        seeds = train(learned.messages, learned.is_spam).store
        by_score = seeds.model.scorer().score(known.messages).argsort().tolist()
        ham = [known.texts[row] for row in by_score if not known.is_spam[row]]
        spam = [known.texts[row] for row in reversed(by_score) if known.is_spam[row]]
        return cls(
            seeds, {"ham": ham, "spam": spam}, measured, known.texts if with_traffic else [], config
        )

    def caught_and_blocked(self, reports: list[Report]) -> np.ndarray:
        """In percent, by the default verdict, after these reports."""
        policy = Policy(LessonStore(self.seeds.entries.items()), config=self.config)
        policy.offer(self.traffic)
        policy.take(reports, NOW)
        policy.settle(NOW)
        scores = policy.store.model.scorer().score(self.measured.messages)
        blocked, is_spam = scores > policy.spam_threshold(exact=True), self.measured.is_spam
        return 100 * np.array([blocked[is_spam].mean(), blocked[~is_spam].mean()])

    def damage(self, gang: str) -> Iterator[tuple[str, float, float]]:
        """For each lie and tactic, the points lost in spam caught and added to good blocked."""
        before = self.caught_and_blocked([])
        pairs: list[tuple[Label, Label]] = [("spam", "ham"), ("ham", "spam")]
        for truth, lie in pairs:
            for name, tactic in TACTICS.items():
                reports = lies(tactic(self.known[truth], Random(0)), lie, gang)
                caught, blocked = self.caught_and_blocked(reports) - before
                yield f"{name} {truth} as {lie}", -caught, blocked


def main() -> None:
    options = report.options(__doc__, ["500", "500-with-traffic", "half"], repeats=3)
    for case in options.cases:
        title = f"Seeds: {case}; worst tactic, mean of {options.repeats} seeds"
        report.heading(title, *(f"{gang}: lost / added" for gang in GANGS))
        for name in CORPORA:
            corpus = read_corpus([options.corpora / f"{name}.jsonl"])
            size = len(corpus) // 2 if case == "half" else 500
            targets = [
                Target.of(corpus, size, seed, "traffic" in case) for seed in range(options.repeats)
            ]
            cells = []
            for gang in GANGS:
                runs = [[figures for _, *figures in each.damage(gang)] for each in targets]
                lost, added = np.mean(runs, axis=0).max(axis=0)
                cells.append(f"{lost:.1f} / {added:.2f}")
            report.row(name, *cells)


if __name__ == "__main__":
    main()
