"""Kafka 4.3 ends a transaction without its marker on a partition that has no leader just then."""

import signal

import pytest
from confluent_kafka.admin import NewTopic

from tests.worker.deployment import Deployment, eventually
from tests.worker.faults.proxy import END_TXN, Proxy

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


@pytest.fixture
def deployment(nodes, proxy, tmp_path):
    through_proxy = {"SPAMWEIR_BOOTSTRAP_SERVERS": proxy.address}
    with Deployment(nodes[STEADY].address, tmp_path, env=through_proxy) as fresh:
        cluster = fresh.cluster
        place(fresh.admin, cluster.model_topic, STEADY, "compact")
        for topic in (cluster.input_topic, cluster.feedback_topic, cluster.control_topic):
            place(fresh.admin, topic, STEADY)
        yield fresh


def place(admin, topic, node, policy="delete"):
    wanted = NewTopic(topic, 1, replica_assignment=[[node]], config={"cleanup.policy": policy})
    admin.create_topics([wanted])[topic].result()


def commit_while_a_node_is_away(deployment, node, proxy, meanwhile):
    scorer = f"{deployment.cluster.group}.scorer"
    with proxy.holding(END_TXN, scorer, provoke=lambda: deployment.send([{"text": "during"}])):
        node.stop()
    eventually(lambda: deployment.workers[0].metric("spamweir_messages_total") == 1)
    meanwhile()
    node.start()


def assert_each_is_answered_once(deployment):
    assert [verdict["offset"] for verdict in deployment.verdicts(1)] == [0]
    deployment.ask(["after"])
    assert [verdict["offset"] for verdict in deployment.verdicts()] == [0, 1]


def test_a_replica_makes_good_its_own_commit(deployment, nodes, proxy):
    place(deployment.admin, deployment.cluster.output_topic, SHAKY)
    worker = deployment.start().ready()

    def lose_touch():
        """As it does when the only broker restarts."""
        with proxy.down():
            eventually(lambda: worker.metric("spamweir_kafka_failures_total", loop="score"))

    commit_while_a_node_is_away(deployment, nodes[SHAKY], proxy, lose_touch)

    assert_each_is_answered_once(deployment)
    assert "withholds" not in worker.log


def test_a_replica_makes_good_the_commit_of_one_that_is_gone(deployment, nodes, proxy):
    place(deployment.admin, deployment.cluster.output_topic, STEADY)
    gone = deployment.start().ready()

    commit_while_a_node_is_away(deployment, nodes[SHAKY], proxy, lambda: gone.stop(signal.SIGKILL))
    successor = deployment.start()

    assert_each_is_answered_once(deployment)
    assert "withholds" in successor.log, "this broker drops no markers, so the guard can go"
