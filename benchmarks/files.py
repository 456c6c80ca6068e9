"""The file commands on a million distinct SMS, against pandas with scikit-learn."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks.rig import report
from benchmarks.rig.inputs import spliced

ROWS = 1_000_000
WARM_UP_ROWS = 1000
OURS, PEER = "spamweir", "pandas, scikit-learn"
COMMANDS = ("train", "classify", "evaluate")
COLUMNS = ("id", "text", "label")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def distinct_rows(corpus: Path) -> Iterator[tuple[str, str, str]]:
    seen: set[int] = set()
    for text, label in spliced(corpus):
        if hash(text) not in seen:
            seen.add(hash(text))
            yield f"m{len(seen)}", text, label


def write_input(path: Path, corpus: Path, size: int) -> None:
    rows = islice(distinct_rows(corpus), size)
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            writer.writerows(rows)
        else:
            records = (dict(zip(COLUMNS, row, strict=True)) for row in rows)
            file.writelines(f"{msgspec.json.encode(record).decode()}\n" for record in records)


def command_line(name: str, command: str, file: Path) -> list[str | Path]:
    if command == "evaluate":
        ours = ["spamweir_worker", command, "--json"]
        module = ours if name == OURS else ["benchmarks.peers.cross_validation"]
        return [sys.executable, "-m", *module, file]
    if name == PEER:
        model = file.with_name("peer.model")
        return [sys.executable, "-m", "benchmarks.peers.dataframes", command, file, model]
    flag = "--out" if command == "train" else "--model"
    return [
        sys.executable,
        "-m",
        "spamweir_worker",
        command,
        file,
        flag,
        file.with_name("our.model"),
    ]


def measure(name: str, command: str, file: Path, size: int) -> Cost:
    """The whole process, from its start to its exit."""
    output, log = file.with_name("output"), file.with_name("log")
    with output.open("wb") as stdout, log.open("wb") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(command_line(name, command, file), stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{name} failed to {command}:\n{log.read_text()}")
    if command != "train" and (scored := rows_scored(command, output)) != size:
        sys.exit(f"{name} scored {scored:,} of {size:,} rows")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def rows_scored(command: str, output: Path) -> int:
    if command == "evaluate":
        return int(msgspec.json.decode(output.read_bytes())["counted"])
    with output.open("rb") as lines:
        return sum(1 for _ in lines)


def compare(file: Path, size: int, repeats: int) -> None:
    columns = "Seconds", "CPU seconds", "Peak MB", "To spamweir's seconds", "To its CPU seconds"
    report.heading(f"{size:,} rows of {file.suffix}", *columns)
    for command in COMMANDS:
        runs = [
            [measure(name, command, file, size) for name in (OURS, PEER)] for _ in range(repeats)
        ]
        ours, peer = (Cost(*medians) for medians in np.median(runs, axis=0))
        for name, cost in ((OURS, ours), (PEER, peer)):
            report.row(
                f"`{command}`: {name}",
                f"{cost.seconds:.1f}",
                f"{cost.cpu_seconds:.1f}",
                f"{cost.peak_megabytes:,.0f}",
                f"{cost.seconds / ours.seconds:.1f}×",
                f"{cost.cpu_seconds / ours.cpu_seconds:.1f}×",
            )


def main() -> None:
    cases = {"csv": (".csv", ROWS), "jsonl": (".jsonl", ROWS), "tenth": (".csv", ROWS // 10)}
    options = report.options(__doc__, cases, repeats=3)
    corpus = options.corpora / "sms_en.jsonl"
    with tempfile.TemporaryDirectory() as folder:
        # Numba compiles on the first run after an install, which is not what is measured here.
        warm_up = Path(folder, "rows.csv")
        write_input(warm_up, corpus, WARM_UP_ROWS)
        for command in COMMANDS:
            measure(OURS, command, warm_up, WARM_UP_ROWS)
        for suffix, rows in map(cases.__getitem__, options.cases):
            file, size = warm_up.with_suffix(suffix), int(rows * options.scale)
            write_input(file, corpus, size)
            compare(file, size, options.repeats)


if __name__ == "__main__":
    main()
