"""spamweir against the stacks that a user could build, in turn, on one broker and one input."""

import math
from dataclasses import replace

import numpy as np

from benchmarks.rig import report
from benchmarks.rig.cluster import Cluster, local_cluster
from benchmarks.rig.contestants import Contestant, Peer, Spamweir
from benchmarks.rig.inputs import Backlog
from benchmarks.rig.measures import Drained, delays, drain, warm_broker

OURS = "spamweir"
PAIR: dict[str, Contestant] = {
    OURS: Spamweir(),
    "confluent-kafka, scikit-learn": Peer("confluent", "sklearn"),
}
EVERYONE = PAIR | {
    "confluent-kafka, fastText": Peer("confluent", "fasttext"),
    "kafka-python, scikit-learn": Peer("kafka_python", "sklearn"),
    "Quix Streams, scikit-learn": Peer("quix", "sklearn"),
    "confluent-kafka, a plain copy": Peer("confluent"),
}
BACKLOGS = {
    "sms": ("SMS", Backlog(size=3_000_000), EVERYONE),
    "chinese": ("Chinese SMS", Backlog("sms_zh"), PAIR),
    "mail": ("mail texts of 1-3 KB", Backlog("email_en", 150_000), PAIR),
    "unbatched": ("SMS, one a batch", Backlog(size=300_000, records_a_batch=1), PAIR),
    "partitions": ("SMS in 64 partitions", Backlog(partitions=64), PAIR),
}
# spamweir always drains the whole backlog. A peer is stopped after this long.
PEER_SECONDS = 4
DELAY_RATE = 1000
DELAY_SECONDS = 6


def compare_rates(cluster: Cluster, case: str, repeats: int, scale: float) -> None:
    title, backlog, contestants = BACKLOGS[case]
    backlog = replace(backlog, size=int(backlog.size * scale))
    runs: dict[str, list[Drained]] = {name: [] for name in contestants}
    for _ in range(repeats):
        for name, contestant in contestants.items():
            seconds = math.inf if name == OURS else PEER_SECONDS * scale
            runs[name].append(drain(cluster, contestant, backlog, seconds))

    report.heading(f"{backlog.size:,} {title}", *report.DRAIN_COLUMNS, "spamweir's rate to this")
    ours = report.median(runs[OURS])
    for name in contestants:
        result = report.median(runs[name])
        report.row(name, *report.drain_cells(result), f"{ours.rate / result.rate:.1f}×")


def compare_delays(cluster: Cluster, repeats: int, scale: float) -> None:
    runs = [
        [delays(cluster, each, DELAY_RATE, DELAY_SECONDS * scale) for each in PAIR.values()]
        for _ in range(repeats)
    ]
    milliseconds = dict(zip(PAIR, np.median(runs, axis=0) * 1000, strict=True))
    columns = "Median ms", "99th percentile ms", "spamweir's 99th to this"
    report.heading(f"Delay at {DELAY_RATE:,} SMS a second", *columns)
    for name, (middle, tail) in milliseconds.items():
        report.row(name, f"{middle:.0f}", f"{tail:.0f}", f"{milliseconds[OURS][1] / tail:.2f}×")


def main() -> None:
    options = report.options(__doc__, [*BACKLOGS, "delay"], repeats=3)
    with local_cluster(options.corpora) as cluster:
        warm_broker(cluster, options.scale)
        for case in options.cases:
            if case == "delay":
                compare_delays(cluster, options.repeats, options.scale)
            else:
                compare_rates(cluster, case, options.repeats, options.scale)


if __name__ == "__main__":
    main()
