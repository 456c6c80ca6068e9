"""Records that an output topic refuses, on the real broker: none is tried for ever, or lost."""

import base64
import gzip
import json
import random
import sys

import pytest
import zstandard
from kafka.errors import KafkaError

from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.failures import FatalError
from spamweir_worker.kafka.topic_limits import within_size_limit
from spamweir_worker.kafka.writer import Writer
from tests.worker.deployment import eventually
from tests.worker.score.letters import whole_dead_letters

MIB = 1 << 20
ROOMY = {"max.message.bytes": 5 * MIB}
LARGE = {"message.max.bytes": 5 * MIB}

# A worker on a broker that does not show all of its rules, as hosted ones may not.
MISLED = [
    sys.executable,
    "-c",
    """
from dataclasses import replace
from spamweir_worker.cli.main import main
from spamweir_worker.kafka.admin import Admin

SHOWN = {
    "max.message.bytes": "9000000",
    "cleanup.policy": "delete",
    "message.timestamp.before.max.ms": "-1",
}
find = Admin.find

def misleading(admin, name):
    topic = find(admin, name)
    is_misled = topic and name.endswith((".ham", ".dead-letters"))
    return replace(topic, config=topic.config | SHOWN) if is_misled else topic

Admin.find = misleading
main()
""",
]


FAST_CLOCK = [
    sys.executable,
    "-c",
    """
import time
from spamweir_worker.cli.main import main

time_ns = time.time_ns
time.time_ns = lambda: time_ns() + 2 * 3600 * 10**9
main()
""",
]


def base64_message(size):
    text = base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()
    return json.dumps({"id": "large", "text": text}).encode()


@pytest.mark.parametrize(
    "config",
    [
        *(
            {"compression.type": codec, "max.message.bytes": MIB}
            for codec in ("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd")
        ),
        ROOMY | {"segment.bytes": MIB},
    ],
    ids=lambda config: config.get("compression.type", "small segments"),
)
def test_the_broker_takes_what_is_within_the_size_limit(deployment, config):
    name, noise = deployment.cluster.output_topic, random.Random(0).randbytes
    deployment.create(name, config=config)
    values = [base64_message(1_200_000), bytes(3 * MIB), noise(MIB), noise(MIB - 1000)]
    records = Records.of(values + [noise(MIB // 4 - 60) for _ in range(4)])

    with Admin(deployment.cluster) as admin, Writer(deployment.cluster) as writer:
        topic = admin.find(name)
        fits = within_size_limit(topic, records)
        writer.write(topic, records[fits])
        writer.commit()

    codec = config.get("compression.type", "producer")
    shrinks = [codec in ("producer", "gzip", "zstd"), codec != "uncompressed"]
    assert fits.tolist() == [*shrinks, False] + [True] * 5


def test_a_record_that_only_gzip_makes_small_enough_is_written(deployment):
    name = deployment.cluster.output_topic
    value = bytes(random.Random(0).choices(b"acgt", k=MIB))
    by_gzip, by_zstd = len(gzip.compress(value, 6)), len(zstandard.compress(value))
    assert by_gzip + 2000 < by_zstd
    deployment.create(name, config={"max.message.bytes": by_gzip + 1000})

    with Admin(deployment.cluster) as admin, Writer(deployment.cluster) as writer:
        writer.write(admin.find(name), Records.of([value]))
        writer.commit()

    assert [each.value() for each in deployment.read(name)] == [value]


def test_a_message_that_grows_when_the_broker_compresses_it_stalls_nothing(deployment):
    ham_topic, large = f"{deployment.cluster.group}.ham", base64_message(1_200_000)
    deployment.create(deployment.cluster.input_topic, config=ROOMY)
    deployment.create(ham_topic, config={"compression.type": "lz4", "max.message.bytes": MIB})
    deployment.send([large, {"id": "next", "text": "hello"}], LARGE)
    worker = deployment.start("--ham-topic", ham_topic, "--drop-spam")

    assert [each["id"] for each in deployment.verdicts(1)] == ["next"]
    assert whole_dead_letters(deployment) == {(0, "too_large"): large}
    assert worker.metric("spamweir_kafka_failures_total") == 0


def test_refusals_that_no_setting_predicts_stall_neither_loop(deployment):
    cluster, ham_topic = deployment.cluster, f"{deployment.cluster.group}.ham"
    strict = {"cleanup.policy": "compact", "message.timestamp.before.max.ms": 3_600_000}
    deployment.create(cluster.input_topic, config=ROOMY | {"retention.ms": -1})
    deployment.create(cluster.feedback_topic, config=ROOMY)
    deployment.create(ham_topic, config=strict | {"retention.ms": -1})
    deployment.create(cluster.dead_letter_topic)
    large, keyless = base64_message(2 * MIB), b'{"text": "no key"}'
    deployment.send([{"id": "old", "text": "hello"}], key=b"k", timestamp=1000)
    deployment.send([keyless] * 3)
    deployment.send([{"id": "keyed", "text": "hello"}], key=b"k")
    deployment.send([large, {"id": "last", "text": "hello"}], LARGE, key=b"k")
    deployment.produce(cluster.feedback_topic, [large], LARGE)
    deployment.start("--ham-topic", ham_topic, "--drop-spam", program=MISLED)

    assert [each["id"] for each in deployment.verdicts(3)] == ["old", "keyed", "last"]
    eventually(lambda: deployment.has_read(cluster.feedback_topic, cluster.learner_group))
    assert len(deployment.read(ham_topic)) == 3
    assert whole_dead_letters(deployment) == {
        **{(offset, "refused"): keyless for offset in (1, 2, 3)},
        (5, "refused"): large,
        (0, "unknown_label"): large,
    }


def test_a_replica_whose_clock_the_broker_refuses_leaves_its_partitions_to_others(deployment):
    deployment.create(deployment.cluster.input_topic)
    deployment.send([{"id": "waiting", "text": "hello"}])
    ahead = deployment.start(program=FAST_CLOCK)
    eventually(lambda: "check this machine's clock" in ahead.log)

    deployment.start()
    assert [each["id"] for each in deployment.verdicts(1)] == ["waiting"]


def test_a_refused_record_that_can_go_nowhere_else_is_fatal_and_not_sent_again(deployment):
    name = deployment.cluster.model_topic
    deployment.create(name, config={"cleanup.policy": "compact"})
    topic, keyless = Topic(name, "", 1, {"max.message.bytes": "1000"}), Records.of([b"lesson"])
    with Writer(deployment.cluster) as writer:
        writer.write(topic, keyless)
        with pytest.raises(KafkaError, match="InvalidRecord"):
            writer.commit()

    with Writer(deployment.cluster) as writer, pytest.raises(FatalError, match="INVALID_RECORD"):
        writer.write(topic, keyless)
