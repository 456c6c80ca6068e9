"""The simulation's first row through real Kafka: 500 labelled, then all spam and no ham."""

import time
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.reports import CORPORA, shares, shuffled
from benchmarks.rig import report
from benchmarks.rig.cluster import Cluster, local_cluster
from benchmarks.rig.contestants import Spamweir, feedback_topic
from benchmarks.rig.inputs import Row, encode, flat
from spamweir_worker.formats.schemas import Verdict

LABELLED = 500
DELAY = 50
MESSAGES_A_SECOND = 200
WORKER = Spamweir(("--grace-seconds=1",))


def replay(cluster: Cluster, seeds: Path, rows: list[Row]) -> list[float]:
    """Each row's score. A different user reports each spam, `DELAY` messages after it."""
    source, sink = cluster.new_topic(1), cluster.new_topic(1)
    producer = cluster.producer({})
    scores: list[float] = []

    def all_scored() -> bool:
        for record in verdicts.consume(len(rows), 0.1):
            scores.append(msgspec.json.decode(record.value() or b"", type=Verdict).score)
        return len(scores) == len(rows)

    with (
        WORKER.start(cluster, seeds, source, sink) as running,
        closing(cluster.reader(sink, 1)) as verdicts,
    ):
        running.wait_until_ready()
        start = time.monotonic()
        for number, row in enumerate(rows):
            time.sleep(max(start + number / MESSAGES_A_SECOND - time.monotonic(), 0))
            producer.produce(source, flat(number, row.text))
            if number >= DELAY and (seen := rows[number - DELAY]).label == "spam":
                sent = {"text": seen.text, "label": "spam", "reporter": f"u{number}"}
                producer.produce(feedback_topic(running.group), encode(sent))
        producer.flush()
        running.wait_until(all_scored)
    return scores


def main() -> None:
    options = report.options(__doc__, CORPORA, repeats=1)
    report.heading("Corpus", "Blocked at 0.5", "Caught at 0.5", "Blocked", "Caught")
    results = []
    with local_cluster(options.corpora) as cluster:
        for name in options.cases:
            for seed in range(options.repeats):
                rows = shuffled(cluster.corpus(name), seed)
                seeds = cluster.scratch / f"{name}-{seed}.jsonl"
                seeds.write_bytes(b"\n".join(map(encode, rows[:LABELLED])))
                scores = [np.nan] * LABELLED + replay(cluster, seeds, rows[LABELLED:])
                results.append(shares(rows, np.array(scores)))
                report.row(name, *(f"{share:.1f}%" for share in results[-1]))
    report.row("Mean", *(f"{share:.1f}%" for share in np.mean(results, axis=0)))


if __name__ == "__main__":
    main()
