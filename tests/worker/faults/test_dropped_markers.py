"""Kafka 4.3 ends a transaction without its marker on a partition that has no leader just then."""

from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import NewTopic
from kafka.errors import KafkaError

from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.transactions import Transactions
from spamweir_worker.kafka.writer import Writer
from tests.worker.deployment import Deployment, eventually
from tests.worker.faults.proxy import END_TXN, Proxy

pytestmark = pytest.mark.kafka

STEADY, SHAKY = 1, 2
"""Nodes. The second has the only copy of the group's offsets, and the first has the coordinator."""


@pytest.fixture(scope="module")
def proxy():
    with Proxy() as running:
        yield running


@pytest.fixture(scope="module")
def nodes(proxy, tmp_path_factory):
    with proxy.brokers(3, replicas=1) as running:
        admin = Deployment(running[0].address, tmp_path_factory.mktemp("kafka")).admin
        place(admin, "__transaction_state", STEADY, "compact")
        place(admin, "__consumer_offsets", SHAKY, "compact")
        yield dict(enumerate(running, 1))


def place(admin, topic, node, policy="delete"):
    wanted = NewTopic(topic, 1, replica_assignment=[[node]], config={"cleanup.policy": policy})
    admin.create_topics([wanted])[topic].result()


def deploy(nodes, folder, output_on=STEADY, **options):
    deployment = Deployment(nodes[STEADY].address, folder, **options)
    cluster = deployment.cluster
    place(deployment.admin, cluster.model_topic, STEADY, "compact")
    place(deployment.admin, cluster.output_topic, output_on)
    for topic in (cluster.input_topic, cluster.feedback_topic, cluster.control_topic):
        place(deployment.admin, topic, STEADY)
    return deployment


def test_a_replica_makes_good_its_own_commit(nodes, proxy, tmp_path):
    through_proxy = {"SPAMWEIR_BOOTSTRAP_SERVERS": proxy.address}
    with deploy(nodes, tmp_path, output_on=SHAKY, env=through_proxy) as deployment:
        worker, scorer = deployment.start().ready(), f"{deployment.cluster.group}.scorer"
        with proxy.holding(END_TXN, scorer, provoke=lambda: deployment.send([{"text": "during"}])):
            nodes[SHAKY].stop()
        eventually(lambda: worker.metric("spamweir_messages_total") == 1)
        with proxy.down():  # It loses touch, as it does when the only broker restarts.
            eventually(lambda: worker.metric("spamweir_kafka_failures_total", loop="score"))
        nodes[SHAKY].start()

        assert [verdict["offset"] for verdict in deployment.verdicts(1)] == [0]
        deployment.ask(["after"])
        assert [verdict["offset"] for verdict in deployment.verdicts()] == [0, 1]
        assert "withholds" not in worker.log


def open_transaction(deployment, id_, group, topic):
    """That of a replica which has read one record, and will be gone once it has ended this."""
    deployment.produce(topic, [{"text": "before", "label": "spam"}])
    producer = Producer(deployment.client | {"transactional.id": id_})
    producer.init_transactions(60)
    producer.begin_transaction()
    with closing(Consumer(deployment.client | {"group.id": group})) as consumer:
        member = consumer.consumer_group_metadata()
    producer.send_offsets_to_transaction([TopicPartition(topic, 0, 1)], member, 60)
    return producer


def end_again(deployment):
    group = deployment.cluster.group
    with Admin(deployment.cluster) as admin:
        transactions = Transactions(deployment.cluster, admin, group, [], 10_000)
        transactions.end_again(f"{group}.scorer.", sleep=lambda _: True)


@pytest.fixture(scope="module")
def pending(nodes, tmp_path_factory):
    """Deployments whose offsets one outage has left pending, by what was ending then."""
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        scorer, aborted, hurried, learner = (
            stack.enter_context(deploy(nodes, tmp_path_factory.mktemp("pending"))) for _ in range(4)
        )
        commit, abort, hurried_commit = (
            open_transaction(each, f"{group}.scorer.gone", group, each.cluster.input_topic)
            for each in (scorer, aborted, hurried)
            for group in [each.cluster.group]
        )
        group = learner.cluster.learner_group
        learners_commit = open_transaction(learner, group, group, learner.cluster.feedback_topic)

        nodes[SHAKY].stop()
        abort.abort_transaction(60)
        for each in (commit, hurried_commit, learners_commit):
            each.commit_transaction(60)
        patch.setitem(vars(hurried.cluster.connection), "request_seconds", 2)
        with pytest.raises(KafkaError):
            eventually(lambda: end_again(hurried))
        patch.undo()
        nodes[SHAKY].start()

        scorer.start()  # It waits for half a minute, in which the other tests run.
        yield SimpleNamespace(scorer=scorer, aborted=aborted, hurried=hurried, learner=learner)


def test_an_abort_is_ended_again_as_an_abort(pending):
    end_again(pending.aborted)

    assert pending.aborted.committed()[0] < 0


def test_an_attempt_while_the_node_is_away_does_not_turn_a_commit_into_an_abort(pending):
    end_again(pending.hurried)

    assert pending.hurried.committed() == [1]


def test_a_learner_makes_good_the_commit_of_the_one_before(pending):
    deployment, cluster = pending.learner, pending.learner.cluster
    worker = deployment.start()
    deployment.report({"text": "after", "label": "spam"})

    eventually(lambda: deployment.committed(cluster.feedback_topic, cluster.learner_group) == [2])
    assert eventually(lambda: worker.metric("spamweir_reports_total")) == 1


def test_the_newest_ids_are_ended_again_first(pending):
    cluster = pending.aborted.cluster
    ids = [f"{cluster.group}.{name}" for name in ("id-c", "id-a", "id-d", "id-b")]
    for id_ in ids:
        with Writer(cluster, id_):
            pass

    with Admin(cluster) as admin:
        assert admin.idle_transactional_ids(f"{cluster.group}.id-") == ids[::-1]


def test_a_replica_makes_good_the_commit_of_one_that_is_gone(pending):
    pending.scorer.ask(["after"])

    assert [verdict["offset"] for verdict in pending.scorer.verdicts()] == [1]
    (successor,) = pending.scorer.workers
    assert "withholds" in successor.log, "this broker drops no markers, so the guard can go"
