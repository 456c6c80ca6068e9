"""The benchmarks' command line, and their tables in Markdown."""

import argparse
import os
import platform
import signal
from collections.abc import Collection, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from benchmarks.rig.measures import Drained
from spamweir_worker.dev.broker.download import KAFKA_VERSION

DRAIN_COLUMNS = ("Messages a second", "CPU µs a message", "Peak MB")


def options(
    description: str | None, cases: Collection[str], repeats: int, only: Collection[str] = ()
) -> argparse.Namespace:
    """With `only`, which names the corpora, a flag of that name chooses among them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--corpora", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--repeats", type=int, default=repeats, help="runs behind each figure")
    parser.add_argument("--scale", type=float, default=1, help="multiplies sizes and durations")
    if only:
        parser.add_argument("--only", nargs="+", default=list(only), help="the corpora to use")
    parsed = parser.parse_args()
    if not parsed.corpora.is_dir():
        parser.error(f"there is no folder {parsed.corpora}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(
        f"{os.cpu_count()} cores ({platform.machine()}), shared with Apache Kafka {KAFKA_VERSION}; "
        f"Python {platform.python_version()}; runs behind each figure: {parsed.repeats}"
    )
    return parsed


def heading(title: str, *columns: str) -> None:
    print()
    row(title, *columns)
    print("|---|" + "--:|" * len(columns))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def median(runs: Sequence[Drained]) -> Drained:
    return Drained(*np.median([astuple(run) for run in runs], axis=0))


def drain_cells(result: Drained) -> list[str]:
    return [
        rounded(result.rate),
        f"{result.cpu_seconds * 1e6:.1f}",
        f"{result.peak_bytes / 1e6:.0f}",
    ]


def rounded(figure: float) -> str:
    """To three significant digits."""
    return f"{float(f'{figure:.3g}'):,.10g}"
