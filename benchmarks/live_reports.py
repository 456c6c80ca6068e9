"""The as-deployed streams through a real worker and real Kafka, beside their simulation.

Between the two, the simulation takes on the worker's ways one at a time, so that a gap can be
traced. The last row has other users report, which shows how large a gap chance alone makes.
"""

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import astuple, replace
from itertools import product

import msgspec
import numpy as np

from benchmarks.reports import processes, stream
from benchmarks.rig import report
from benchmarks.rig.cluster import Cluster, local_cluster
from benchmarks.rig.contestants import Running, Spamweir, feedback_topic, publish
from benchmarks.rig.inputs import Row, encode, flat
from benchmarks.streams import AS_DEPLOYED, CORPORA, LABELLED, ORDERS, Measured, measure
from spamweir.datasets import Corpus
from spamweir.evaluation.simulation import Reporting, Users
from spamweir.training import training_order
from spamweir_worker.formats.schemas import Verdict
from spamweir_worker.learn.loop import GATHER_SECONDS
from spamweir_worker.learn.traffic import DRAW_SECONDS

MESSAGES_A_SECOND = 200  # The learner samples all of the traffic up to 300.
GRACE_SECONDS = 1
FOLLOW_SECONDS = 1  # for the seeds to get from the learner to the scorer
LAG = MESSAGES_A_SECOND // 2  # a guess at the messages that pass while a report is on its way
AT_ONCE = 2  # workers, which mostly wait
LIVE = "Real Kafka"
COLUMNS = ("Good blocked", "Spam delivered", "Missed at equal blocking", "Good above 0.5")


def mimicking(corpus: Corpus, seed: int) -> dict[str, tuple[Corpus, Reporting]]:
    """Simulations, each with the changes of those before it."""
    reporting = replace(AS_DEPLOYED, seed=seed)
    steps = {"Simulation": (corpus, reporting)}
    # `train` also leaves out blank and repeated seeds, which the corpora do not have.
    order = [*training_order(corpus.messages[:LABELLED]), *range(LABELLED, len(corpus))]
    corpus = corpus.take(np.array(order))
    for name, changes in {
        "+ seeds in the order of `train`": {},
        "+ the worker's grace period": {"grace": GRACE_SECONDS * MESSAGES_A_SECOND},
        "+ traffic sampled once a second": {"sample_every": DRAW_SECONDS * MESSAGES_A_SECOND},
        "+ reports learned in batches": {"learn_every": round(GATHER_SECONDS * MESSAGES_A_SECOND)},
        "+ lessons half a second later": {"delay": AS_DEPLOYED.delay + LAG},
        "+ other users report": {"seed": seed + 1000},
    }.items():
        reporting = replace(reporting, **changes)
        steps[name] = corpus, reporting
    return steps


def live(cluster: Cluster, name: str, order: str, seed: int) -> Measured:
    corpus, run = stream(cluster.corpus(name), order, seed), f"{name}-{order}-{seed}"
    labels = np.where(corpus.is_spam, "spam", "ham").tolist()
    rows = list(map(Row, corpus.texts, labels))
    seeds = cluster.scratch / f"{run}.jsonl"
    seeds.write_bytes(b"\n".join(map(encode, rows[:LABELLED])))
    source, sink = cluster.new_topic(1), cluster.new_topic(1)
    worker = Spamweir((f"--grace-seconds={GRACE_SECONDS}",), model=run)
    with worker.start(cluster, None, source, sink) as running:
        running.wait_until_ready()
        publish(cluster, running.group, seeds)
        time.sleep(FOLLOW_SECONDS)
        users = Users(replace(AS_DEPLOYED, seed=seed))
        verdicts = replay(cluster, running, source, sink, rows[LABELLED:], users)
    scores = np.array([verdict.score for verdict in verdicts])
    is_blocked = np.array([verdict.verdict == "spam" for verdict in verdicts])
    return Measured.of(corpus.is_spam[LABELLED:], scores, is_blocked)


def replay(
    cluster: Cluster, running: Running, source: str, sink: str, rows: list[Row], users: Users
) -> list[Verdict]:
    """Each row's verdict. A report waits for the verdict, and for its delay in messages."""
    producer = cluster.producer({"linger.ms": 1})
    verdicts: list[Verdict] = []
    to_report: deque[int] = deque()

    def read_verdicts() -> bool:
        for record in consumer.consume(len(rows), 0):
            number = len(verdicts)
            verdict = msgspec.json.decode(record.value() or b"", type=Verdict)
            if verdict.offset != number:
                raise RuntimeError(f"message {number} got the verdict of {verdict.offset}")
            verdicts.append(verdict)
            is_spam = rows[number].label == "spam"
            if users.will_report(is_spam, verdict.score, verdict.verdict == "spam"):
                to_report.append(number)
        return len(verdicts) == len(rows)

    with closing(cluster.reader(sink, 1)) as consumer:
        start = time.monotonic()
        for number, row in enumerate(rows):
            time.sleep(max(start + number / MESSAGES_A_SECOND - time.monotonic(), 0))
            producer.produce(source, flat(number, row.text))
            read_verdicts()
            while to_report and to_report[0] + AS_DEPLOYED.delay <= number:
                seen = to_report.popleft()
                sent = {"text": rows[seen].text, "label": "spam", "reporter": f"user {seen}"}
                producer.produce(feedback_topic(running.group), encode(sent))
        producer.flush()
        running.wait_until(read_verdicts)
    return verdicts


def table(title: str, runs: list[dict[str, Measured]]) -> None:
    report.heading(title, *COLUMNS)
    for name in runs[0]:
        mean = Measured(*np.mean([astuple(run[name]) for run in runs], axis=0))
        shares = mean.spam_delivered, mean.missed_at_equal_blocking, mean.good_above_even_odds
        report.row(name, f"{mean.good_blocked:.2%}", *(f"{share:.1%}" for share in shares))


def main() -> None:
    options = report.options(__doc__, CORPORA, repeats=1)
    seeds = range(options.repeats)
    runs = list(product(options.cases, ORDERS, seeds))
    with local_cluster(options.corpora) as cluster, ThreadPoolExecutor(AT_ONCE) as threads:
        for name, order, seed in runs:  # Clustering would hold up a stream that is under way.
            stream(cluster.corpus(name), order, seed)
        real = list(threads.map(lambda run: live(cluster, *run), runs))

    results: dict[tuple[str, str, int], dict[str, Measured]] = {}
    with processes() as pool:
        for (name, order, seed), measured in zip(runs, real, strict=True):
            steps = mimicking(stream(cluster.corpus(name), order, seed), seed)
            simulated = pool.map(measure, *zip(*steps.values(), strict=True))
            results[name, order, seed] = {LIVE: measured} | dict(zip(steps, simulated, strict=True))
    for order in ORDERS:
        for name in options.cases:
            table(f"{name}, {order}", [results[name, order, seed] for seed in seeds])
        table(f"Mean, {order}", [results[run] for run in runs if run[1] == order])


if __name__ == "__main__":
    main()
