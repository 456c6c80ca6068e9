"""The two measurements that every contestant can undergo: draining a backlog, and delay."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from benchmarks.rig.cluster import Cluster
from benchmarks.rig.contestants import Contestant, Running, Spamweir
from benchmarks.rig.inputs import Backlog, flat, spliced

SETTLE_SECONDS = 0.5
WARM_UP_SECONDS = 2
PARTITIONS = 4
WARMING_MESSAGES = 3_000_000
WARMING_DRAINS = 3


@dataclass(frozen=True)
class Drained:
    """`rate` and `cpu_seconds` (a message) are NaN if the backlog was too small to time."""

    rate: float
    cpu_seconds: float
    peak_bytes: float


@dataclass(frozen=True)
class _Progress:
    time: float
    records: int
    cpu_seconds: float


def drain(
    cluster: Cluster,
    contestant: Contestant,
    backlog: Backlog,
    seconds: float = math.inf,
    meanwhile: Callable[[Running], None] = lambda _: None,
) -> Drained:
    """Times a contestant from its first commit until the backlog or `seconds` run out.

    `meanwhile` is called many times a second. Raises unless there is exactly one verdict for each
    readable message that the contestant committed.
    """
    source, sink = cluster.filled(backlog), cluster.new_topic(backlog.partitions)
    seen: list[_Progress] = []
    memory: list[int] = []

    def finished() -> bool:
        records = cluster.committed(running.group, source)
        if records > (seen[-1].records if seen else 0):
            seen.append(_Progress(time.monotonic(), records, running.cpu_seconds()))
        running.check()
        memory.append(running.memory())
        meanwhile(running)
        return bool(seen) and (records == backlog.size or seen[-1].time - seen[0].time > seconds)

    with contestant.start(cluster, cluster.corpus(backlog.corpus), source, sink) as running:
        if len(running.processes) > 1:
            running.wait_until_ready()
        running.wait_until(finished)
    # A peer is stopped at any moment, and the broker may still be completing its last commit.
    time.sleep(SETTLE_SECONDS)
    expected = backlog.readable(cluster.committed(running.group, source))
    _require(cluster.count(sink, backlog.partitions), expected)
    cluster.delete_topic(sink)

    first, last = seen[0], seen[-1]
    if not (records := last.records - first.records):
        return Drained(math.nan, math.nan, max(memory))
    cpu_seconds = (last.cpu_seconds - first.cpu_seconds) / records
    return Drained(records / (last.time - first.time), cpu_seconds, max(memory))


def warm_broker(cluster: Cluster, scale: float) -> None:
    """A new broker spends part of a core on compiling itself, which one in service has done."""
    for _ in range(WARMING_DRAINS):
        drain(cluster, Spamweir(), Backlog(size=int(WARMING_MESSAGES * scale)))


def delays(cluster: Cluster, contestant: Contestant, rate: int, seconds: float) -> list[float]:
    """The median and 99th percentile of the seconds from sending to reading a committed verdict."""
    source, sink = cluster.new_topic(PARTITIONS), cluster.new_topic(PARTITIONS)
    corpus = cluster.corpus("sms_en")
    texts = spliced(corpus)
    producer = cluster.producer({"linger.ms": 1, "socket.nagle.disable": True})
    sent: list[float] = []
    received: list[tuple[int, float]] = []

    def send() -> None:
        number = len(sent)
        sent.append(time.monotonic())
        producer.produce(source, flat(number, next(texts)[0]), b"%d" % number, number % PARTITIONS)

    def all_received() -> bool:
        records = consumer.consume(rate, 0)
        received.extend((int(record.key() or b""), time.monotonic()) for record in records)
        return len(received) >= len(sent)

    with (
        contestant.start(cluster, corpus, source, sink) as running,
        closing(cluster.reader(sink, PARTITIONS)) as consumer,
    ):
        send()
        running.wait_until(all_received)
        start, warm_up, timed = time.monotonic(), rate * WARM_UP_SECONDS, int(rate * seconds)
        # The last second is not timed either: it keeps the load up for those before it.
        while len(sent) < warm_up + timed + rate:
            while len(sent) < (time.monotonic() - start) * rate:
                send()
            all_received()
            time.sleep(0.001)
        running.wait_until(all_received)
    _require(cluster.count(sink, PARTITIONS), len(sent))
    waits = [at - sent[number] for number, at in received if 0 <= number - warm_up < timed]
    return [float(wait) for wait in np.percentile(waits, [50, 99])]


def _require(verdicts: int, expected: int) -> None:
    if verdicts != expected:
        raise AssertionError(f"{verdicts:,} verdicts for {expected:,} messages")
