"""spamweir alone, on each of its paths through Kafka."""

import math
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from benchmarks.rig import report
from benchmarks.rig.cluster import CHUNK, Cluster, local_cluster
from benchmarks.rig.contestants import SPAMWEIR, Running, Spamweir, feedback_topic
from benchmarks.rig.inputs import Backlog, encode, nested, raw_mail, spliced, tenth_unreadable
from benchmarks.rig.measures import Drained, drain, warm_broker

SMS = Backlog()
HUGE = Backlog(size=10_000_000, codec="lz4")
HEADERS = (("traceparent", b"00-" + b"4bf92f35" * 4), ("source", b"gateway-7"))
FORWARDING = tuple(f"--{verdict}-topic={{sink}}.{verdict}" for verdict in ("ham", "unsure", "spam"))
FIELDS = ("--text-field=content.title", "--text-field=content.body")
FLOOD = 2_000_000
FULL_MODEL = 100_000
IDLE_SECONDS = 10


@dataclass(frozen=True)
class Case:
    title: str
    backlog: Backlog = SMS
    worker: Spamweir = field(default_factory=Spamweir)
    seconds: float = math.inf
    reports_a_second: int = 0


DRAINS = {
    "plain": Case("SMS"),
    "at-least-once": Case("At least once", worker=Spamweir(("--guarantee=at-least-once",))),
    "forwarding": Case("Forwarding by verdict", worker=Spamweir(FORWARDING)),
    "explain": Case("With `--explain`", worker=Spamweir(("--explain",)), seconds=4),
    "reports": Case(
        "Beside 100 reports a second", worker=Spamweir(model="reported"), reports_a_second=100
    ),
    **{
        codec: Case(f"Compressed with {codec}", replace(SMS, codec=codec))
        for codec in ("gzip", "snappy", "lz4", "zstd")
    },
    "nested": Case("Two nested text fields", replace(SMS, shape=nested), Spamweir(FIELDS)),
    "headers": Case("Two headers", replace(SMS, headers=HEADERS)),
    "dead-letters": Case("One tenth dead letters", replace(SMS, shape=tenth_unreadable)),
    "raw-mail": Case(
        "Raw mail, text and HTML",
        Backlog("email_en", 20_000, raw_mail),
        Spamweir(("--format=email",)),
    ),
    "huge": Case("A backlog of {size:,}, one replica", HUGE),
    "replicas": Case("A backlog of {size:,}, two replicas", HUGE, Spamweir(replicas=2), seconds=8),
}


def run_case(cluster: Cluster, case: Case, scale: float) -> Drained:
    producer = cluster.producer({})
    reports = _reports(cluster)
    due = 0.0

    def send_reports(running: Running) -> None:
        nonlocal due
        due = due or time.monotonic()
        while case.reports_a_second and due <= time.monotonic():
            producer.produce(feedback_topic(running.group), next(reports))
            due += 1 / case.reports_a_second

    result = drain(cluster, case.worker, case.backlog, case.seconds * scale, send_reports)
    producer.flush()
    return result


def flood(cluster: Cluster, scale: float) -> None:
    """Distinct reports, each from a new user, that are all waiting when the worker starts."""
    size, model = int(FLOOD * scale), f"flooded{time.time_ns()}"
    corpus = cluster.corpus("sms_en")
    with _idle_worker(cluster, corpus, model) as running:
        pass
    producer = cluster.producer({"compression.type": "lz4"})
    for number, value in enumerate(islice(_reports(cluster), size)):
        producer.produce(feedback_topic(running.group), value)
        if number % CHUNK == 0:
            producer.flush()
    producer.flush()

    report.heading("A flood of reports", "Reports a second", "Peak MB")
    with _idle_worker(cluster, corpus, model) as running:
        before, start = _reports_taken(running), time.monotonic()
        for quarter in range(1, 5):
            memory: list[int] = []
            while (taken := _reports_taken(running)) < size * quarter // 4:
                running.check()
                memory.append(running.memory())
                time.sleep(0.25)
            rate = (taken - before) / (time.monotonic() - start)
            peak = max(memory, default=running.memory())
            report.row(f"{size * quarter // 4:,}", report.rounded(rate), f"{peak / 1e6:.0f}")


def start_to_ready(cluster: Cluster, scale: float, lessons: int) -> float:
    corpus = None
    if lessons:
        corpus = cluster.scratch / "full.jsonl"
        rows = islice(spliced(cluster.corpus("sms_en")), int(lessons * scale))
        corpus.write_bytes(b"\n".join(encode({"text": text, "label": it}) for text, it in rows))
    # The first start makes the topics and teaches the model.
    with _idle_worker(cluster, corpus):
        pass
    with _idle_worker(cluster, corpus) as running:
        return time.monotonic() - running.started


def idle_percent(cluster: Cluster, scale: float) -> float:
    with _idle_worker(cluster, cluster.corpus("sms_en")) as running:
        time.sleep(3)
        before = running.cpu_seconds()
        time.sleep(IDLE_SECONDS * scale)
        return 100 * (running.cpu_seconds() - before) / (IDLE_SECONDS * scale)


def help_seconds(cluster: Cluster, scale: float) -> float:
    start = time.monotonic()
    subprocess.run([*SPAMWEIR, "--help"], check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


FIGURES: dict[str, tuple[str, Callable[[Cluster, float], float]]] = {
    "start-empty": ("Start to ready, empty model, seconds", partial(start_to_ready, lessons=0)),
    "start-full": (
        "Start to ready, model of {lessons:,} labels, seconds",
        partial(start_to_ready, lessons=FULL_MODEL),
    ),
    "idle": ("Idle, percent of a core", idle_percent),
    "help": ("`--help`, seconds", help_seconds),
}


@contextmanager
def _idle_worker(cluster: Cluster, corpus: Path | None, model: str = "shared") -> Iterator[Running]:
    topics = cluster.new_topic(4), cluster.new_topic(4)
    with Spamweir(model=model).start(cluster, corpus, *topics) as running:
        running.wait_until_ready()
        yield running


def _reports(cluster: Cluster) -> Iterator[bytes]:
    for number, (text, label) in enumerate(spliced(cluster.corpus("sms_en"))):
        yield encode({"text": text, "label": label, "reporter": f"u{number}"})


def _reports_taken(running: Running) -> float:
    with urlopen(f"http://127.0.0.1:{running.http_ports[0]}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = (sample for family in families for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == "spamweir_reports_total")


def main() -> None:
    options = report.options(__doc__, [*DRAINS, *FIGURES, "flood"], repeats=1)
    repeats, scale = range(options.repeats), options.scale
    with local_cluster(options.corpora) as cluster:
        if cases := [DRAINS[name] for name in options.cases if name in DRAINS]:
            warm_broker(cluster, scale)
            report.heading("Backlog", *report.DRAIN_COLUMNS)
        for case in cases:
            size = int(case.backlog.size * scale)
            scaled = replace(case, backlog=replace(case.backlog, size=size))
            result = report.median([run_case(cluster, scaled, scale) for _ in repeats])
            report.row(case.title.format(size=size), *report.drain_cells(result))

        if figures := [FIGURES[name] for name in options.cases if name in FIGURES]:
            report.heading("Measure", "Figure")
        for title, measure in figures:
            figure = statistics.median(measure(cluster, scale) for _ in repeats)
            report.row(title.format(lessons=int(FULL_MODEL * scale)), report.rounded(figure))

        if "flood" in options.cases:
            flood(cluster, scale)


if __name__ == "__main__":
    main()
