import time
from dataclasses import replace

import psutil
import pytest

from spamweir.errors import UserError
from spamweir_worker.client.tailing import tail_verdicts
from tests.worker.deployment import eventually

SPARE_CONNECTIONS = 3
"""Clients connect on demand. A file left behind by each failed attempt of one loop makes four."""


def has_kept_trying(worker):
    loops = ("follow", "score", "learn")
    return all(worker.metric("spamweir_kafka_failures_total", loop=loop) >= 4 for loop in loops)


def threads_and_files(worker):
    """The least of several counts, since an HTTP request or a reconnection adds some briefly."""
    process, counts = psutil.Process(worker.process.pid), []
    for _ in range(10):
        time.sleep(0.1)
        counts.append((process.num_threads(), process.num_fds()))
    return tuple(map(min, zip(*counts, strict=True)))


def test_a_worker_waits_quietly_for_its_broker_and_recovers(deployment, broker):
    cluster, direct = deployment.cluster, ["--bootstrap-servers", broker.address]
    deployment.create(cluster.input_topic, partitions=2)
    # Learning, sampling traffic and scoring each start a thread when first needed. So count
    # while one worker does all three: it is alone, and has a committed offset to sample up to.
    deployment.send([{"text": "already answered"}], partition=0)
    deployment.commit(cluster.input_topic, 1)
    early = deployment.start(*direct).ready()
    deployment.report({"text": "before", "label": "ham"})
    eventually(lambda: deployment.has_read(cluster.feedback_topic, cluster.learner_group))
    deployment.ask(["before"])
    threads, files = threads_and_files(early)
    leaving = deployment.start(*direct).ready()

    broker.kill()
    try:
        assert leaving.stop() == 0
        late = deployment.start(*direct)
        eventually(lambda: has_kept_trying(early) and has_kept_trying(late), 180)
        assert early.get("/readyz")[0] == late.get("/readyz")[0] == 503
        assert early.get("/healthz")[0] == late.get("/healthz")[0] == 200
        assert late.log.count("loop is waiting") == 3
    finally:
        broker.start()

    assert late.ready().stop() == 0
    early.ready()
    deployment.ask(["after"])
    assert len(deployment.verdicts()) == 2
    assert "working again" in early.log
    assert deployment.learner() is early

    def holds_as_much_as_before():
        threads_now, files_now = threads_and_files(early)
        print(f"{threads_now} threads and {files_now} files, from {threads} and {files}")
        return threads_now == threads and files_now <= files + SPARE_CONNECTIONS

    eventually(holds_as_much_as_before)


def test_a_write_that_is_always_refused_keeps_the_worker_unready(deployment):
    cluster = deployment.cluster
    deployment.create(cluster.input_topic)
    # Every verdict is too old by the time that it arrives.
    deployment.create(cluster.output_topic, config={"message.timestamp.before.max.ms": 0})
    # A busy broker's own abort marker would be too old as well, and the transaction would hang.
    worker = deployment.start("--guarantee", "at-least-once").ready()
    deployment.send([{"text": "hello"}] * 5000, {"linger.ms": 1000})

    eventually(lambda: worker.metric("spamweir_kafka_failures_total", loop="score") >= 3)
    assert worker.get("/readyz")[0] == 503
    assert "The score loop is working again" not in worker.log

    deployment.configure(cluster.output_topic, {"message.timestamp.before.max.ms": 60_000})
    assert len(deployment.verdicts(5000)) == 5000
    worker.ready()


def test_tail_says_when_the_broker_has_gone(deployment, proxy):
    cluster = replace(deployment.cluster, bootstrap_servers=proxy.address)
    deployment.create(cluster.output_topic)
    deployment.produce(cluster.output_topic, ["verdict"])
    verdicts = tail_verdicts(cluster, look_back=None)
    next(verdicts)

    with proxy.down(), pytest.raises(UserError, match="Kafka"):
        next(verdicts)
