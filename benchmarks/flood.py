"""The cost of a flood of reports, without Kafka. `benchmarks.reports` runs it."""

import resource
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.rig import report
from benchmarks.rig.inputs import spliced
from spamweir.feedback import Policy
from spamweir.messages import Message
from spamweir.reports import Label, Report
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import decode_entry, encode_entry

BATCH = 2000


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
    policy, store = Policy(LessonStore()), LessonStore()
    columns = "Learner, reports a CPU second", "Replica, the same", "Lessons", "Peak MB"
    report.heading(f"Reports of {corpus.stem}", *columns)
    learning = following = 0.0
    steps = max(size // BATCH, 4)
    for step, (reports, traffic) in enumerate(islice(batches(corpus), steps), 1):
        start = time.process_time()
        now = reports[-1].time
        policy.take(reports, now)
        policy.offer(traffic)
        policy.settle(now)
        policy.spam_threshold()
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
