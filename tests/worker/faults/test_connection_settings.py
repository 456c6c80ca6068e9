"""The settings that hosted brokers need, as the broker sees them."""

import time
from dataclasses import replace

import pytest

from spamweir_worker.config.connection import Connection
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.batches import CODEC_BITS, HEADER, LENGTH_ENDS_AT
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.topic_limits import within_size_limit
from spamweir_worker.kafka.writer import Writer
from tests.worker.faults.proxy import PRODUCE

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
SMALL, LARGE = b"word " * 100, b"word " * 300_000


def stored_codecs(segment):
    while segment:
        _, length, _, _, _, flags, *_ = HEADER.unpack_from(segment)
        yield CODECS[flags & CODEC_BITS]
        segment = segment[LENGTH_ENDS_AT + length :]


@pytest.mark.parametrize(
    ("choice", "sent"),
    [("auto", ["lz4", "zstd"]), ("none", ["none"]), *((each, [each] * 2) for each in CODECS[1:])],
)
def test_only_the_chosen_codec_is_sent(deployment, kafka_folder, choice, sent):
    cluster = replace(deployment.cluster, connection=Connection(compression_type=choice))
    with Admin(cluster) as admin, Writer(cluster) as writer:
        topic = admin.ensure(cluster.output_topic)
        for records in (Records.of([SMALL]), Records.of([LARGE])):
            writer.write(topic, records[within_size_limit(topic, records)])
            writer.commit()

    (segment,) = kafka_folder.glob(f"*/{topic.name}-0/*.log")
    assert list(stored_codecs(segment.read_bytes())) == sent
    assert [each.value() for each in deployment.read(topic.name)] == [SMALL, LARGE][: len(sent)]


def test_a_batch_may_take_longer_than_any_timeout_to_arrive(deployment, proxy):
    deployment.create(deployment.cluster.input_topic)
    worker = deployment.start().ready()
    deployment.ask(["first"])
    failures = worker.metric("spamweir_kafka_failures_total", loop="score")

    text = "word " * 180_000
    with proxy.slow(len(text) / (Connection().request_seconds + 3)):
        deployment.ask([text])

    assert worker.metric("spamweir_kafka_failures_total", loop="score") == failures


def test_a_longer_request_timeout_waits_for_a_write_that_the_default_gives_up(deployment, proxy):
    deployment.create(deployment.cluster.input_topic)
    worker = deployment.start("--request-timeout-ms", 30_000).ready()
    deployment.ask(["first"])
    failures = worker.metric("spamweir_kafka_failures_total", loop="score")

    verdicts = deployment.cluster.output_topic
    with proxy.holding(PRODUCE, verdicts, provoke=lambda: deployment.send([{"text": "slow"}])):
        time.sleep(Connection().request_seconds + 2)

    assert len(deployment.verdicts(2)) == 2
    assert worker.metric("spamweir_kafka_failures_total", loop="score") == failures
