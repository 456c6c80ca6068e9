"""Starts spamweir or a peer as its own process, with a model trained on the given corpus."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.peers import classifiers
from benchmarks.rig.cluster import Cluster
from benchmarks.rig.inputs import read_rows
from spamweir_worker.client.live import find_model
from spamweir_worker.config import settings
from spamweir_worker.dev.broker import free_port
from spamweir_worker.dev.demo.stack import is_ready

SPAMWEIR = (sys.executable, "-m", "spamweir_worker")
PATIENCE_SECONDS = 300
POLL_SECONDS = 0.02
TRAINERS = {"sklearn": classifiers.train_sklearn, "fasttext": classifiers.train_fasttext}


@dataclass(frozen=True)
class Running:
    """A contestant at work. Peers have no HTTP ports."""

    group: str
    processes: list[psutil.Popen]
    log: Path
    http_ports: tuple[int, ...] = ()
    started: float = field(default_factory=time.monotonic)

    def cpu_seconds(self) -> float:
        return float(sum(sum(process.cpu_times()[:2]) for process in self.processes))

    def memory(self) -> int:
        """The resident bytes of the largest process."""
        return int(max(process.memory_info().rss for process in self.processes))

    def check(self) -> None:
        if any(process.poll() is not None for process in self.processes):
            raise RuntimeError(f"a contestant ended:\n{self.log.read_text()}")

    def wait_until_ready(self) -> None:
        self.wait_until(lambda: all(map(is_ready, self.http_ports)))

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            self.check()
            if time.monotonic() > deadline:
                raise TimeoutError(f"a contestant is stuck:\n{self.log.read_text()}")
            time.sleep(POLL_SECONDS)


@dataclass(frozen=True)
class Peer:
    module: str
    classifier: str = ""

    @contextmanager
    def start(self, cluster: Cluster, corpus: Path, source: str, sink: str) -> Iterator[Running]:
        command = [sys.executable, "-m", f"benchmarks.peers.{self.module}"]
        command += [cluster.address, source, sink]
        if self.classifier:
            model = cluster.scratch / f"{corpus.stem}.{self.classifier}"
            if not model.exists():
                rows = read_rows(corpus)
                texts, is_spam = [row.text for row in rows], [row.label == "spam" for row in rows]
                TRAINERS[self.classifier](texts, is_spam, model)
            command.append(str(model))
        log = cluster.scratch / f"{sink}.log"
        with _process(command, log) as process:
            yield Running(sink, [process], log)


@dataclass(frozen=True)
class Spamweir:
    """The worker, with default settings but for `flags`. Runs share a model if they share `model`.

    In a flag, `{sink}` stands for the name of the run's verdict topic.
    """

    flags: tuple[str, ...] = ()
    replicas: int = 1
    model: str = "shared"

    @contextmanager
    def start(
        self, cluster: Cluster, corpus: Path | None, source: str, sink: str
    ) -> Iterator[Running]:
        """Yields before the replicas are ready. With no corpus, the model is empty."""
        group = f"{self.model}-{corpus.stem if corpus else 'empty'}"
        if corpus and not cluster.has_topic(f"{group}.model"):
            idle = cluster.new_topic(1), cluster.new_topic(1)
            with Spamweir()._replicas(cluster, group, *idle):
                publish(cluster, group, corpus)
        with self._replicas(cluster, group, source, sink) as running:
            yield running

    @contextmanager
    def _replicas(self, cluster: Cluster, group: str, source: str, sink: str) -> Iterator[Running]:
        cluster.forget_offsets(group)
        command = [*SPAMWEIR, "run", *_flags(cluster, group)]
        command += [f"--input-topic={source}", f"--output-topic={sink}"]
        command += [flag.format(sink=sink) for flag in self.flags]
        model = find_model(settings.Cluster(cluster.address, group))
        if model and model.wiring:  # An earlier run has left the model on its own topics.
            command.append(f"--move-from={model.wiring.code}")
        ports = tuple(free_port() for _ in range(self.replicas))
        log = cluster.scratch / f"{sink}.log"
        with ExitStack() as stack:
            processes = [
                stack.enter_context(_process([*command, f"--http-port={port}"], log))
                for port in ports
            ]
            yield Running(group, processes, log, ports)


Contestant = Peer | Spamweir


def publish(cluster: Cluster, group: str, corpus: Path) -> None:
    """Teach the labelled rows to a group that has a worker running."""
    train = [*SPAMWEIR, "train", str(corpus), "--publish", *_flags(cluster, group)]
    if (taught := subprocess.run(train, capture_output=True, text=True)).returncode:
        raise RuntimeError(taught.stderr)


def feedback_topic(group: str) -> str:
    return f"{group}.feedback"


def _flags(cluster: Cluster, group: str) -> list[str]:
    return [
        f"--bootstrap-servers={cluster.address}",
        f"--group={group}",
        f"--feedback-topic={feedback_topic(group)}",
    ]


@contextmanager
def _process(command: list[str], log: Path) -> Iterator[psutil.Popen]:
    with log.open("ab") as output:
        process = psutil.Popen(command, stdout=output, stderr=output)
    try:
        yield process
    finally:
        if process.poll() is None:
            process.terminate()
            for stuck in psutil.wait_procs([process], timeout=60)[1]:
                stuck.kill()
