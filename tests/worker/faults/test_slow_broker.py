"""The producer has no back-pressure, so the publisher must take less while commits are slow."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from spamweir.store.lesson_store import LessonStore
from spamweir_worker.config.settings import Input, ThresholdSettings
from spamweir_worker.follow.loop import Snapshot
from spamweir_worker.formats.dead_letters import DeadLetters
from spamweir_worker.formats.registry import decoder_for
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.group import GroupReader
from spamweir_worker.kafka.writer import Writer
from spamweir_worker.runtime.health import Health
from spamweir_worker.runtime.metrics import Metrics
from spamweir_worker.score.outputs import OutputBuilder
from spamweir_worker.score.publisher import FETCH_BYTES_PER_SLICE, MAX_SLICES, Publisher
from tests.worker.faults.proxy import END_TXN

SLOW_SECONDS = 0.05


@pytest.fixture
def publisher(deployment, proxy, monkeypatch):
    """No clock makes a commit due, or slow, until the test says so."""
    monkeypatch.setattr("spamweir_worker.score.publisher.GATHER_SECONDS", math.inf)
    monkeypatch.setattr("spamweir_worker.score.publisher.QUICK_COMMIT_SECONDS", math.inf)
    cluster = replace(deployment.cluster, bootstrap_servers=proxy.address)
    metrics = Metrics(cluster, Health(["follow", "score", "learn"]))
    with Admin(cluster) as admin:
        source, output = admin.ensure(cluster.input_topic), admin.ensure(cluster.output_topic)
        output_builder = OutputBuilder(output, [], DeadLetters(output), explain=False)
        with (
            GroupReader(cluster, admin, cluster.group, [source], print) as reader,
            Writer(cluster, cluster.group) as writer,
            Publisher(output_builder, reader, writer, metrics) as publisher,
        ):
            yield publisher


def test_commits_grow_while_they_are_quick_and_shrink_while_they_are_slow(
    deployment, proxy, publisher, monkeypatch
):
    records, store = Records.of([b"hello"]), LessonStore()
    model = Snapshot(store.model.scorer(), store.rules, ThresholdSettings().thresholds(), 0)
    one_slice = [(records, decoder_for(Input(format="text")).decode_messages(records))]

    def fill_and_commit():
        count = 0
        while not publisher.is_due and count <= MAX_SLICES:
            publisher.score(one_slice, model)
            publisher.publish()
            count += 1
        assert publisher.fetch_bytes == count * FETCH_BYTES_PER_SLICE
        publisher.commit()
        return count

    def slowly():
        begun = []
        with (
            ThreadPoolExecutor() as background,
            proxy.holding(
                END_TXN, provoke=lambda: begun.append(background.submit(fill_and_commit))
            ),
        ):
            time.sleep(SLOW_SECONDS)
        return begun[0].result()

    quick = [fill_and_commit() for _ in range(7)]
    monkeypatch.setattr("spamweir_worker.score.publisher.QUICK_COMMIT_SECONDS", SLOW_SECONDS)
    slow = [slowly() for _ in range(7)]

    assert quick == [1, 2, 4, 8, 16, 32, 32]
    assert slow == [32, 16, 8, 4, 2, 1, 1]
    assert len(deployment.verdicts()) == sum(quick + slow)
