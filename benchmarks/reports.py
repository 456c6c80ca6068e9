"""Learning from users' reports: accuracy in simulation, and the cost of a flood of them."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.rig import report
from benchmarks.rig.inputs import Row, read_rows, spliced
from spamweir.evaluation.simulation import Reporting, simulate
from spamweir.feedback import Policy
from spamweir.messages import Message, Messages
from spamweir.model.verdicts import NO_OPINION, Thresholds
from spamweir.reports import Label, Report
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import decode_entry, encode_entry

CORPORA = ("chat_zh", "comments_en", "email_en", "sms_en", "sms_zh")
HABITS = {
    "500 labelled, then all spam and no ham": Reporting(500),
    "500 labelled, then half of the missed spam": Reporting(500, 0.5, only_mistakes=True),
    "500 labelled, then a tenth of the missed spam": Reporting(500, 0.1, only_mistakes=True),
    "Nothing labelled, then half of the missed spam": Reporting(0, 0.5, only_mistakes=True),
}
# Each case's delay and grace period, in messages.
TIMINGS = {"prompt": (50, 50), "late": (1000, 1000), "past-grace": (1000, 50)}
FLOOD = 200_000
BATCH = 2000


def shuffled(corpus: Path, seed: int) -> list[Row]:
    rows = read_rows(corpus)
    return [rows[at] for at in np.random.RandomState(seed).permutation(len(rows))]


def blocked_and_caught(corpus: Path, reporting: Reporting) -> list[float]:
    rows = shuffled(corpus, reporting.seed)
    texts, is_spam = [row.text for row in rows], [row.label == "spam" for row in rows]
    return shares(rows, np.fromiter(simulate(Messages(texts), is_spam, reporting), float))


def shares(rows: list[Row], scores: NDArray[np.float64]) -> list[float]:
    """Percent blocked and caught in the second half: at 0.5, then at the `spam` threshold."""
    half = len(rows) // 2
    scores, spam = scores[half:], np.array([row.label == "spam" for row in rows[half:]])
    return [
        100 * np.mean(scores[among] > threshold)
        for threshold in (NO_OPINION, Thresholds().spam)
        for among in (~spam, spam)
    ]


def accuracy(corpora: Path, delay: int, grace: int, shuffles: int) -> None:
    title = f"Reports {delay:,} messages late, grace {grace:,}; means of {shuffles} shuffles"
    report.heading(title, "Blocked at 0.5", "Caught at 0.5", "Blocked", "Caught")
    for name, habit in HABITS.items():
        runs = [
            blocked_and_caught(
                corpora / f"{corpus}.jsonl", replace(habit, delay=delay, grace=grace, seed=seed)
            )
            for corpus in CORPORA
            for seed in range(shuffles)
        ]
        report.row(name, *(f"{percent:.1f}%" for percent in np.mean(runs, axis=0)))


def batches(corpus: Path) -> Iterator[tuple[list[Report], list[str]]]:
    """Distinct reports of all spam and a tenth of the ham, each a new user's, with some traffic."""
    reports: list[Report] = []
    traffic: list[str] = []
    for number, (text, label) in enumerate(spliced(corpus)):
        if label == "spam" or number % 10 == 0:
            word: Label = "spam" if label == "spam" else "ham"
            reports.append(Report(Message(f"{text} {number}"), word, f"user {number}", number))
        elif len(traffic) < BATCH // 20:
            traffic.append(text)
        if len(reports) == BATCH:
            yield reports, traffic
            reports, traffic = [], []


def flood(corpus: Path, size: int) -> None:
    """Run a learner and its own replica, with every change encoded and decoded on the way."""
    policy, store = Policy({}), LessonStore()
    columns = "Learner, reports a CPU second", "Replica, the same", "Lessons", "Peak MB"
    report.heading(f"Reports of {corpus.stem}", *columns)
    learning = following = 0.0
    steps = max(size // BATCH, 4)
    for step, (reports, traffic) in enumerate(islice(batches(corpus), steps), 1):
        start = time.process_time()
        policy.take(reports)
        policy.offer(traffic)
        policy.settle(reports[-1].time)
        written = [(key, entry and encode_entry(entry)) for key, entry in policy.drain()]
        middle = time.process_time()
        store.apply((key, decode_entry(value) if value else None) for key, value in written)
        learning += middle - start
        following += time.process_time() - middle
        if step % (steps // 4) == 0:
            done = step * BATCH
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            figures = (
                done,
                round(done / learning, -2),
                round(done / following, -2),
                sum(store.lessons.values()),
                peak / (1e6 if sys.platform == "darwin" else 1e3),
            )
            report.row(*(f"{figure:,.0f}" for figure in figures))


def main() -> None:
    options = report.options(__doc__, [*TIMINGS, "mail"], repeats=5)
    for case in options.cases:
        if case in TIMINGS:
            accuracy(options.corpora, *TIMINGS[case], options.repeats)
        else:
            # A process of its own, so that the peak memory is this case's.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(flood, (options.corpora / "email_en.jsonl", int(FLOOD * options.scale)))


if __name__ == "__main__":
    main()
