import psutil

from tests.worker.deployment import eventually


def is_waiting(worker):
    return worker.get("/readyz")[0] == 503 and worker.log.count("loop is waiting") >= 2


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
        eventually(lambda: is_waiting(early) and is_waiting(late))
        eventually(lambda: early.metric("spamweir_kafka_failures_total") > 30)
        assert early.get("/healthz")[0] == late.get("/healthz")[0] == 200
        assert late.log.count("loop is waiting") == 3
    finally:
        broker.start()

    assert late.ready().stop() == 0
    early.ready()
    deployment.ask(["after"])
    assert len(deployment.verdicts()) == 2
    assert "working again" in early.log
    # The learner has three clients more than the others.
    eventually(lambda: process.num_threads() <= threads + 3 and process.num_fds() <= files + 20)
