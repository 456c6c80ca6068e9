"""Memory under a backlog and a slow broker, and the cost of a crash: `python -m tests.strain`."""

import json
import signal
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import typer

from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.writer import Writer
from tests.worker.deployment import Deployment, eventually
from tests.worker.faults.load import PARTITIONS, Load, text_of
from tests.worker.faults.proxy import Proxy

CHUNK = 100_000
SLOW_BYTES_A_SECOND = 200_000
SLOW_SECONDS = 60
MEMORY_GROWTH_ALLOWED = 1.25


def strain(messages: int = 10_000_000, crashes: int = 3):
    folder = Path(tempfile.mkdtemp(prefix="spamweir-strain-"))
    print(f"The replicas log to {folder}")
    with Proxy() as proxy, proxy.broker() as broker:
        through_proxy = {"SPAMWEIR_BOOTSTRAP_SERVERS": proxy.address}
        with closing(Deployment(broker.address, folder, env=through_proxy)) as deployment:
            deployment.create(deployment.cluster.input_topic, PARTITIONS)
            worker = deployment.start().ready()
            deployment.seed()
            work_off_a_backlog(deployment, proxy, worker, messages)
            with Load(deployment, rate=1000):
                for _ in range(crashes):
                    crash(deployment)


def work_off_a_backlog(deployment, proxy, worker, messages):
    process = psutil.Process(worker.process.pid)

    def sample():
        time.sleep(1)
        return worker.metric("spamweir_messages_total"), process.memory_info().rss / 1e6

    with proxy.slow(SLOW_BYTES_A_SECOND):
        fill(deployment.cluster, messages)
        slow = np.array([sample() for _ in range(SLOW_SECONDS)])
    show(f"At {SLOW_BYTES_A_SECOND:,} bytes a second", slow)
    quick = [sample()]
    while quick[-1][0] < messages:
        quick.append(sample())
    show("At full speed", np.array(quick))


def fill(cluster, messages):
    values = [json.dumps({"id": n, "text": f"{text_of(n)} {n}"}).encode() for n in range(CHUNK)]
    records = replace(Records.of(values), partitions=np.arange(CHUNK) % PARTITIONS)
    with Admin(cluster) as admin, Writer(cluster) as writer:
        topic = admin.find(cluster.input_topic)
        for start in range(0, messages, CHUNK):
            writer.write(topic, records[np.arange(min(CHUNK, messages - start))])
            writer.commit()


def show(title, samples):
    scored = samples[-1, 0] - samples[0, 0]
    peaks = [quarter[:, 1].max() for quarter in np.array_split(samples, 4)]
    print(f"{title}: {scored:,.0f} messages; peak MB in each quarter: {np.round(peaks)}")
    assert scored > 0
    assert peaks[-1] < MEMORY_GROWTH_ALLOWED * peaks[1]


def crash(deployment):
    """Times how long the survivor takes to commit on every partition."""
    victim = deployment.start().ready()
    eventually(lambda: victim.metric("spamweir_messages_total"))
    victim.stop(signal.SIGKILL)
    began = time.monotonic()
    time.sleep(1)
    ends = deployment.ends(deployment.cluster.input_topic)
    eventually(lambda: np.all(np.array(deployment.committed()) >= ends))
    print(f"A crash held up its partitions for {time.monotonic() - began:.1f} seconds")


if __name__ == "__main__":
    typer.run(strain)
