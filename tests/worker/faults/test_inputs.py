"""Input topics as other producers and the broker's own housekeeping leave them."""

import json
import signal
import time

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from spamweir_worker.kafka.group import SAME_TOPIC_SECONDS
from tests.worker.deployment import Deployment, eventually
from tests.worker.faults.proxy import PRODUCE

COMPACTED = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}


def messages(ids):
    return [{"id": id_, "text": "hello"} for id_ in ids]


def ids(deployment, at_least=0):
    return [verdict["id"] for verdict in deployment.verdicts(at_least)]


def await_commit(deployment):
    cluster = deployment.cluster
    eventually(lambda: deployment.has_read(cluster.input_topic, cluster.group))


def transaction(deployment, name, ids):
    """Left open, with its messages on the broker."""
    producer = Producer(deployment.client | {"transactional.id": deployment.cluster.group + name})
    producer.init_transactions(60)
    producer.begin_transaction()
    for message in messages(ids):
        producer.produce(deployment.cluster.input_topic, json.dumps(message))
    assert producer.flush(60) == 0
    return producer


def test_only_committed_input_is_scored_and_offsets_pass_the_last_marker(deployment):
    deployment.create(deployment.cluster.input_topic)
    deployment.start().ready()
    transaction(deployment, "a", ["aborted first"]).abort_transaction(60)
    kept = transaction(deployment, "b", [1, 2])
    dropped = transaction(deployment, "c", ["aborted between"])
    deployment.send(messages([3]))
    kept.commit_transaction(60)
    assert ids(deployment, 2) == [1, 2]

    dropped.abort_transaction(60)
    transaction(deployment, "c", [4]).commit_transaction(60)
    transaction(deployment, "c", ["aborted last"]).abort_transaction(60)
    await_commit(deployment)
    assert ids(deployment) == [1, 2, 3, 4]
    eventually(lambda: deployment.workers[0].metric("spamweir_consumer_lag") == 0)


def test_gaps_from_compaction_are_no_loss(deployment):
    topic = deployment.cluster.input_topic
    deployment.create(topic, config=COMPACTED)
    producer = Producer(deployment.client | {"linger.ms": 1000})
    for number in range(100):  # One batch, so that the gaps lie inside it.
        producer.produce(topic, json.dumps({"text": "hello"}), key=str(min(number % 10, 5)))
    assert producer.flush(60) == 0

    def left_of_them():
        deployment.send(messages([0]), key=b"closes a segment")
        return [record.offset() for record in deployment.read(topic) if record.offset() < 100]

    eventually(lambda: len(left_of_them()) == 6)
    worker = deployment.start()
    await_commit(deployment)

    offsets = [verdict["offset"] for verdict in deployment.verdicts()]
    assert offsets[:6] == [90, 91, 92, 93, 94, 99]
    assert worker.metric("spamweir_skipped_offsets_total") == 0


def test_offsets_that_retention_has_passed_are_counted_and_logged(deployment):
    topic = deployment.cluster.input_topic
    deployment.create(topic)
    deployment.send(messages(range(10)))
    deployment.commit(topic, 2)
    (deleted,) = deployment.admin.delete_records([TopicPartition(topic, 0, 7)]).values()
    deleted.result()
    worker = deployment.start()

    assert ids(deployment, 3) == [7, 8, 9]
    assert worker.metric("spamweir_skipped_offsets_total", topic=topic) == 5
    assert worker.log.count("Offset 2 is gone") == 1


@pytest.fixture(scope="module")
def running(broker, proxy, tmp_path_factory):
    """`--start-from latest` must not apply to what is made while the worker runs."""
    with Deployment(broker.address, tmp_path_factory.mktemp("inputs")) as deployment:
        deployment.create(deployment.cluster.input_topic)
        deployment.start("--start-from", "latest", "--bootstrap-servers", proxy.address).ready()
        yield deployment


def test_an_input_topic_made_again_is_read_from_its_start(running):
    topic, (worker,) = running.cluster.input_topic, running.workers
    running.ask(["old"] * 3)
    worker.process.send_signal(signal.SIGSTOP)
    running.delete(topic)
    running.create(topic)
    running.send(messages(range(10)))
    time.sleep(SAME_TOPIC_SECONDS)
    worker.process.send_signal(signal.SIGCONT)

    await_commit(running)
    assert ids(running)[-10:] == list(range(10))


def test_an_input_topic_made_again_during_a_commit_is_read_from_its_start(running, proxy):
    cluster, (worker,) = running.cluster, running.workers

    def send_old():
        running.send(messages(["old"] * 3), partition=0)

    with proxy.holding(PRODUCE, cluster.output_topic, provoke=send_old):
        running.delete(cluster.input_topic)
        running.create(cluster.input_topic)
        running.send(messages(range(10)))
        time.sleep(SAME_TOPIC_SECONDS)

    eventually(lambda: "was deleted" in worker.log)
    await_commit(running)
    assert ids(running)[-10:] == list(range(10))


def test_a_batch_that_is_damaged_on_its_way_is_fetched_again(running, proxy):
    proxy.garble(b"damaged on its way")
    running.ask(["damaged on its way"])

    assert "checksum" in running.workers[0].log


def test_a_lower_size_limit_on_the_output_stalls_nothing(running):
    running.ask(["the worker has seen the old limit"])
    running.configure(running.cluster.output_topic, {"max.message.bytes": 2000})
    before = len(ids(running))
    running.send(messages(range(5000)), {"linger.ms": 1000}, partition=0)

    await_commit(running)
    assert ids(running)[before:] == list(range(5000))


def test_added_partitions_are_read_into_the_fewer_of_the_output(running):
    topic = running.cluster.input_topic
    running.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
    eventually(lambda: running.partitions(topic) == 3)

    (verdict,) = running.ask(["hello"], partition=2)
    assert (verdict["partition"], verdict["offset"]) == (2, 0)
    assert running.partitions(running.cluster.output_topic) == 1
