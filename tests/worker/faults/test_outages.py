from dataclasses import replace

import psutil
import pytest

from spamweir.errors import UserError
from spamweir_worker.client.tailing import tail_verdicts
from tests.worker.deployment import eventually


def has_kept_trying(worker):
    loops = ("follow", "score", "learn")
    return all(worker.metric("spamweir_kafka_failures_total", loop=loop) >= 4 for loop in loops)


def test_a_worker_waits_quietly_for_its_broker_and_recovers(deployment, broker):
    direct = ["--bootstrap-servers", broker.address]
    deployment.create(deployment.cluster.input_topic, partitions=2)
    early, leaving = (deployment.start(*direct).ready() for _ in range(2))
    deployment.ask(["before"])
    process = psutil.Process(early.process.pid)
    threads, files = process.num_threads(), process.num_fds()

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
    # The learner has two clients more than the others.
    eventually(lambda: process.num_threads() <= threads + 2 and process.num_fds() <= files + 20)


def test_a_write_that_is_always_refused_keeps_the_worker_unready(deployment):
    cluster = deployment.cluster
    deployment.create(cluster.input_topic)
    # Every verdict is too old by the time that it arrives.
    deployment.create(cluster.output_topic, config={"message.timestamp.before.max.ms": 0})
    worker = deployment.start().ready()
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
