"""Each guard against a fault of kafka-python's, at the moment when it is needed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions
from kafka.errors import KafkaError

from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.kafka.group import GroupReader
from spamweir_worker.kafka.writer import Writer
from tests.worker.deployment import eventually
from tests.worker.faults.proxy import JOIN_GROUP, OFFSET_FETCH


@pytest.fixture
def cluster(deployment, proxy):
    """Its input topic has two partitions, each with three records."""
    deployment.create(deployment.cluster.input_topic, partitions=2)
    deployment.create(deployment.cluster.output_topic)
    for partition in (0, 1):
        deployment.send([b"a", b"b", b"c"], partition=partition)
    return replace(deployment.cluster, bootstrap_servers=proxy.address)


@pytest.fixture
def output(cluster):
    with Admin(cluster) as admin:
        return admin.find(cluster.output_topic)


@pytest.fixture
def reader(cluster):
    with join(cluster) as joined:
        yield joined


@pytest.fixture
def former(cluster):
    """A reader that has read everything, committed nothing and left the group."""
    with Admin(cluster) as admin:
        topics = [admin.find(cluster.input_topic)]
        with GroupReader(cluster, admin, cluster.group, topics, print) as reader:
            read(reader, 6)
        yield reader


@contextmanager
def join(cluster, on_gap=print, **config):
    with Admin(cluster) as admin:
        topics = [admin.find(cluster.input_topic)]
        with GroupReader(cluster, admin, cluster.group, topics, on_gap, **config) as reader:
            yield reader


def poll(reader):
    reader.poll(1 << 20)
    return sum(map(len, reader.slices))


def read(reader, count):
    counts = []
    eventually(lambda: counts.append(poll(reader)) or sum(counts) >= count)
    assert sum(counts) == count


@dataclass
class Share:
    """What a member has had since its last rebalance."""

    partitions: int = 0
    records: int = 0
    lag: int | None = None


@contextmanager
def polling(reader, *, commit=False):
    """A member must keep polling, or it holds up every rebalance."""
    share, stopping = Share(), threading.Event()

    def keep_polling():
        while not stopping.is_set():
            records = poll(reader)
            share.records = records + (0 if reader.has_rebalanced else share.records)
            share.lag, share.partitions = reader.lag(), len(reader.partitions)
            if commit and records:
                reader.commit(reader.take_offsets())

    with ThreadPoolExecutor() as background:
        outcome = background.submit(keep_polling)
        try:
            yield share
        finally:
            stopping.set()
    outcome.result()


def test_a_refused_batch_commits_no_offsets(deployment, cluster, output, reader):
    deployment.configure(output.name, {"max.message.bytes": 1000})
    with Admin(cluster) as admin:
        eventually(lambda: admin.find(output.name).max_batch_bytes == 1000)
    read(reader, 6)

    with Writer(cluster, cluster.group) as writer:
        writer.write(output, Records.of([b"%d" % number for number in range(1000)]))
        with pytest.raises(KafkaError, match="MessageSizeTooLarge"):
            writer.commit(reader)
    with Writer(cluster, cluster.group):
        assert max(deployment.committed()) < 0


def test_a_commit_fails_after_the_producers_epoch_is_raised(deployment, cluster, output):
    with Writer(cluster, cluster.group, transaction_timeout_ms=500) as writer:
        writer.write(output, Records.of([b"in time"]))
        writer.flush()
        deployment.settle(output.name)  # The broker has aborted it, in a higher epoch.
        writer.write(output, Records.of([b"too late"]))
        with pytest.raises(KafkaError, match="InvalidProducerEpoch"):
            writer.commit()


def test_a_commit_that_follows_another_does_not_sleep_long(cluster, output, monkeypatch):
    naps = []

    def sleep(seconds):
        naps.append(seconds)
        time.sleep(seconds)

    clock = SimpleNamespace(**vars(time) | {"sleep": sleep})
    with Writer(cluster, cluster.group) as writer:
        monkeypatch.setattr("kafka.producer.sender.time", clock)

        def commit():
            writer.write(output, Records.of([b"verdict"]))
            writer.commit()
            return naps

        assert max(eventually(lambda: any(commit() for _ in range(10)) and naps, 20)) < 0.01


def test_reading_a_missing_topic_does_not_make_it(deployment):
    cluster = deployment.cluster
    with Cursor(cluster, cluster.model_topic) as cursor:
        cursor.seek({0: 0})
        assert list(cursor.poll()) == []

    deployment.create(cluster.model_topic)  # Raises if it is there.


def test_a_commit_outlives_a_short_loss_of_its_coordinator(deployment, proxy, cluster, output):
    with Writer(cluster, cluster.group) as writer, ThreadPoolExecutor() as background:
        writer.write(output, Records.of([b"verdict"]))
        writer.flush()
        with proxy.down():
            commit = background.submit(writer.commit)
            time.sleep(1)
        commit.result()

    assert len(deployment.read(output.name)) == 1


def test_a_former_member_cannot_commit(deployment, cluster, output, former):
    with Writer(cluster, cluster.group) as writer:
        writer.write(output, Records.of([b"verdict"]))
        with pytest.raises(KafkaError, match="CommitFailed"):
            writer.commit(former)

    with Writer(cluster, cluster.group):
        assert deployment.read(output.name) == []


def test_offsets_that_were_refused_do_not_go_out_with_later_ones(deployment, cluster, former):
    with Writer(cluster, cluster.group) as writer:
        with pytest.raises(KafkaError, match="CommitFailed"):
            writer.commit(former)

        with join(cluster) as reader, suppress(KafkaError):
            read(reader, 6)
            reader.take_offsets()
            deployment.send([b"d"], partition=1)
            read(reader, 1)
            writer.commit(reader)

    with Writer(cluster, cluster.group):
        assert deployment.committed()[0] < 0


def test_a_gap_is_counted_once_though_its_first_commit_is_lost(deployment, cluster):
    topic, gaps = cluster.input_topic, []
    deployment.commit(topic, 0)
    (deleted,) = deployment.admin.delete_records([TopicPartition(topic, 0, 2)]).values()
    deleted.result()

    with join(cluster, lambda *gap: gaps.append(gap)) as reader:
        read(reader, 4)
        reader.take_offsets()
    with join(cluster, lambda *gap: gaps.append(gap)) as reader, Writer(cluster) as writer:
        read(reader, 4)
        writer.commit(reader)  # No poll follows, as when the worker stops.
    assert gaps == [(topic, 2)]


def test_a_gap_that_shows_in_a_prefetch_is_skipped_too(deployment, cluster, monkeypatch):
    topic, gaps = cluster.input_topic, []
    deployment.send([b"deleted", b"kept"], {"batch.num.messages": 1}, partition=0)
    monkeypatch.setattr("spamweir_worker.kafka.group.MAX_DRAIN_SECONDS", 60)

    with join(cluster, lambda *gap: gaps.append(gap)) as reader, Writer(cluster) as writer:
        eventually(lambda: reader.poll(1) or reader.lag())  # It fetches one batch.
        (deleted,) = deployment.admin.delete_records([TopicPartition(topic, 0, 4)]).values()
        deleted.result()
        for _ in reader.slices:
            time.sleep(0.5)  # The prefetch has its answer by then.
        eventually(lambda: poll(reader) >= 0 and reader.lag() == 0)
        writer.commit(reader)

    assert deployment.committed() == [5, 3]
    assert len(gaps) == 1


def test_a_rebalance_goes_back_to_the_committed_offsets(cluster, reader):
    read(reader, 6)
    with polling(reader) as share, join(cluster) as other, polling(other):
        eventually(lambda: share == Share(partitions=1, records=3, lag=0), 30)


def test_lag_is_known_after_a_rebalance_on_a_quiet_topic(cluster, reader):
    read(reader, 6)
    reader.commit(reader.take_offsets())
    with polling(reader) as share, join(cluster) as other, polling(other):
        eventually(lambda: share == Share(partitions=1, records=0, lag=0), 30)


def test_a_slow_join_for_added_partitions_is_finished(deployment, proxy, cluster):
    topic = cluster.input_topic
    with join(cluster, metadata_max_age_ms=500) as reader:
        read(reader, 6)

        def add_a_partition():
            deployment.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
            eventually(lambda: poll(reader) >= 0 and not reader.joined)

        with proxy.holding(JOIN_GROUP, cluster.group, provoke=add_a_partition):
            pass
        time.sleep(1)  # The join ends between two polls.
        eventually(lambda: poll(reader) >= 0 and len(reader.partitions) == 3, 20)


def test_a_late_answer_about_offsets_is_not_used_after_a_rebalance(
    deployment, proxy, cluster, reader
):
    def ask():
        eventually(lambda: poll(reader) >= 0 and reader.partitions)

    with proxy.holding(OFFSET_FETCH, cluster.group, provoke=ask):
        pass
    with ExitStack() as visit:
        visit.enter_context(polling(visit.enter_context(join(cluster)), commit=True))
        time.sleep(2.5)  # The reader's heartbeat learns of the rebalance before it polls again.
        with polling(reader, commit=True) as share:
            eventually(lambda: deployment.committed() == [3, 3] and share.partitions == 1)
            visit.close()
            eventually(lambda: (share.partitions, share.lag) == (2, 0))
    assert share.records == 0
