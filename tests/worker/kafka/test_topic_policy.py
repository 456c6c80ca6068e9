"""Real Kafka, with the rules of Policy.java as its `create.topic.policy.class.name`."""

import os
import uuid
from pathlib import Path

import pytest

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster
from spamweir_worker.dev.broker import LocalBroker, local
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin
from tests.deploy.tools import run
from tests.worker.deployment import SPAM, Deployment

BROKER_DEFAULT_BYTES = 1_048_588
POLICY_MAX_BYTES = 2 << 20


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    classes = tmp_path_factory.mktemp("policy")
    java, option, jars = local.java_command()
    run("javac", option, jars, "-d", classes, Path(__file__).with_name("Policy.java"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local, "java_command", lambda: [java, option, f"{jars}{os.pathsep}{classes}"])
        with LocalBroker(properties={"create.topic.policy.class.name": "Policy"}) as running:
            patch.undo()
            yield running


def admin_under(rules, broker):
    name = f"{rules}-{uuid.uuid4().hex[:8]}"
    return Admin(Cluster(broker.address, name, f"{name}.in", f"{name}.out", f"{name}.feedback"))


def warnings(caplog):
    return [each.getMessage() for each in caplog.records if each.name.endswith("topic_policy")]


def test_only_the_refused_setting_gives_way_and_its_cost_is_logged(broker, caplog):
    with admin_under("bounded", broker) as admin:
        model = topics.model_topic(admin, admin.cluster)

    usual = {each.setting: str(each.values[0]) for each in topics.MODEL_PREFERENCES}
    assert (usual | {"max.compaction.lag.ms": "86400000"}).items() <= model.config.items()
    assert warnings(caplog) == [
        f"Topic {model.name} has max.compaction.lag.ms=86400000, since Kafka refused 3600000: "
        "deleted text may stay on the brokers' disks for longer"
    ]


@pytest.mark.parametrize(
    ("rules", "input_bytes"), [("bounded", POLICY_MAX_BYTES), ("fixed", BROKER_DEFAULT_BYTES)]
)
def test_a_forwarding_topic_can_do_without_its_headroom(broker, caplog, rules, input_bytes):
    with admin_under(rules, broker) as admin:
        source = admin.ensure(admin.cluster.input_topic, 3, {"max.message.bytes": input_bytes})
        ham = topics.output_topic(admin, f"{admin.cluster.group}.ham", source)

    assert (ham.partition_count, ham.max_batch_bytes) == (3, input_bytes)
    (warning,) = warnings(caplog)
    assert "becomes a dead letter" in warning


def test_a_forwarding_topic_that_would_lose_large_messages_is_not_made(broker):
    with admin_under("bounded", broker) as admin:
        cluster, ham = admin.cluster, f"{admin.cluster.group}.ham"
        source = admin.ensure(cluster.input_topic, 3, {"max.message.bytes": 5_000_000})
        with pytest.raises(UserError) as caught:
            topics.output_topic(admin, ham, source)
        assert admin.find(ham) is None
        verdicts = topics.output_topic(admin, cluster.output_topic, source)

    assert verdicts.max_batch_bytes == BROKER_DEFAULT_BYTES
    assert str(caught.value).startswith(
        f"Cannot create topic {ham}: The size is too large. Have an administrator run "
        f"`kafka-topics.sh --bootstrap-server {broker.address} --create --topic {ham} "
        "--partitions 3 --config max.message.bytes=5065536`"
    )


def test_a_model_topic_that_would_lose_lessons_is_not_made(broker):
    with admin_under("uncompacted", broker) as admin:
        with pytest.raises(UserError, match=r"No compaction\. .* --config cleanup\.policy=compact"):
            topics.model_topic(admin, admin.cluster)
        assert admin.find(admin.cluster.model_topic) is None


def test_a_worker_learns_where_no_setting_can_be_chosen(broker, tmp_path):
    with Deployment(broker.address, tmp_path) as deployment:
        deployment.create(deployment.cluster.input_topic)
        worker = deployment.start().ready()
        deployment.seed()

        assert deployment.ask(SPAM[:1])[0]["verdict"] == "spam"
        assert "has max.compaction.lag.ms=" in worker.log
