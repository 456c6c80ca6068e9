"""Learning from users' reports in simulation, as deployed, and the cost of a flood of them."""

import multiprocessing
from collections.abc import Mapping
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import astuple, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import year
from benchmarks.flood import flood
from benchmarks.rig import report
from benchmarks.streams import AS_DEPLOYED, CORPORA, ORDERS, Measured, measure
from spamweir.datasets import Corpus, read_corpus
from spamweir.evaluation.simulation import Reporting

HOUR = 3_600_000
HABITS = {
    "Never learning after the 500": replace(AS_DEPLOYED, report_spam=0),
    "1% reported": replace(AS_DEPLOYED, report_spam=0.01),
    "5% reported": replace(AS_DEPLOYED, report_spam=0.05),
    "30% reported": AS_DEPLOYED,
    "All reported": replace(AS_DEPLOYED, report_spam=1),
    "30% reported anonymously": replace(AS_DEPLOYED, anonymous=True),
    "30% reported by 20 regulars, in a year": replace(AS_DEPLOYED, reporters=20, interval=HOUR),
    "Nothing labelled, 30% reported": replace(AS_DEPLOYED, labelled_first=0),
}
TIMINGS = {
    "50 late, grace 50": AS_DEPLOYED,
    "1,000 late, grace 1,000": replace(AS_DEPLOYED, delay=1000),
    "1,000 late, grace 50": replace(AS_DEPLOYED, delay=1000, grace=50),
}
COLUMNS = ("Good blocked: mean / worst", "Spam delivered", "Missed at equal blocking", "Held")
CASES = ("deployed", "late", "year", "mail")
FLOOD = 200_000


@cache
def stream(path: Path, order: str, seed: int) -> Corpus:
    corpus = read_corpus([path])
    return corpus.take(ORDERS[order](corpus, seed))


def run(path: Path, order: str, seed: int, reporting: Reporting) -> Measured:
    return measure(stream(path, order, seed), replace(reporting, seed=seed))


def cells(by_corpus: list[list[Measured]]) -> list[str]:
    """Means over corpora and seeds. The worst corpus is that with the highest mean."""
    means = np.mean([list(map(astuple, runs)) for runs in by_corpus], axis=1)
    mean, worst = Measured(*means.mean(axis=0)), Measured(*means.max(axis=0))
    return [
        f"{mean.good_blocked:.2%} / {worst.good_blocked:.2%}",
        *(f"{it:.1%}" for it in (mean.spam_delivered, mean.missed_at_equal_blocking, mean.held)),
    ]


def tables(pool: Executor, paths: list[Path], setups: Mapping[str, Reporting], seeds: int) -> None:
    """A table for each order, with a row for each setup."""
    runs = {
        (order, name): [
            [pool.submit(run, path, order, seed, setups[name]) for seed in range(seeds)]
            for path in paths
        ]
        for order, name in product(ORDERS, setups)
    }
    for order in ORDERS:
        report.heading(f"{order.capitalize()}, seeds: {seeds}", *COLUMNS)
        for name in setups:
            report.row(name, *cells([[it.result() for it in each] for each in runs[order, name]]))


def year_table(pool: Executor, paths: list[Path], seeds: int, scale: float) -> None:
    rows_a_month = max(int(year.ROWS_A_MONTH * scale), year.PROBES_A_MONTH)
    runs = {
        path.stem: [pool.submit(year.by_month, path, seed, rows_a_month) for seed in range(seeds)]
        for path in paths
    }
    report.heading(
        f"A year of {rows_a_month:,} messages a month, seeds: {seeds}",
        "Good blocked: first / worst / last month",
        "Worst month of any seed",
        "Spam delivered: first / last month",
    )
    for name, futures in runs.items():
        blocked, delivered = np.array([future.result() for future in futures]).T  # month, seed
        good, spam = blocked.mean(axis=1), delivered.mean(axis=1)
        report.row(
            name,
            f"{good[0]:.2%} / {good.max():.2%} / {good[-1]:.2%}",
            f"{blocked.max():.2%}",
            f"{spam[0]:.1%} / {spam[-1]:.1%}",
        )


def processes(count: int | None = None) -> Executor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _use_one_thread)


def _use_one_thread() -> None:
    threadpool_limits(1)


def main() -> None:
    options = report.options(__doc__, CASES, repeats=3, only=CORPORA)
    paths = [options.corpora / f"{name}.jsonl" for name in options.only]
    for case in options.cases:
        # New processes for each case, so that the flood's peak memory is its own.
        with processes(1 if case == "mail" else None) as pool:
            if case == "deployed":
                tables(pool, paths, HABITS, options.repeats)
            elif case == "late":
                tables(pool, paths, TIMINGS, options.repeats)
            elif case == "year":
                year_table(pool, paths, options.repeats, options.scale)
            else:
                mail = options.corpora / "email_en.jsonl"
                pool.submit(flood, mail, int(FLOOD * options.scale)).result()


if __name__ == "__main__":
    main()
