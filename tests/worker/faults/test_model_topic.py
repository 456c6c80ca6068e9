"""The model topic: replicas stay equal, whatever happens to it or to its learner."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from spamweir.messages import Message
from spamweir.store.lessons import Lesson, lesson_key
from spamweir.store.model_files import read_entries
from spamweir_worker.client.live import read_model
from spamweir_worker.follow.model_log import ModelLog
from spamweir_worker.kafka.cursor import Cursor
from tests.worker.deployment import PROBES, Deployment, eventually, unseen_text
from tests.worker.faults.proxy import PRODUCE

QUICK_COMPACTION = {
    "cleanup.policy": "compact",
    "segment.ms": 1000,
    "max.compaction.lag.ms": 1000,
    "delete.retention.ms": 1000,
}
SECRET = "the safe opens with quixotic zephyr"


def start_pair(deployment, *arguments):
    """The first of the two is the learner."""
    deployment.create(deployment.cluster.input_topic, partitions=4)
    workers = [deployment.start(*arguments), deployment.start(*arguments)]
    for worker in workers:
        worker.ready()
    deployment.seed()
    learner = deployment.learner()
    return sorted(workers, key=lambda worker: worker is not learner)


def count_lessons(entries):
    return sum(isinstance(entry, Lesson) for entry in entries.values())


def await_reports(deployment):
    cluster = deployment.cluster
    eventually(lambda: deployment.has_read(cluster.feedback_topic, cluster.learner_group))


def test_a_model_topic_that_cannot_be_trusted_stops_the_worker(broker, tmp_path_factory):
    def refusal(partitions, policy, records):
        with Deployment(broker.address, tmp_path_factory.mktemp("refusal")) as deployment:
            topic = deployment.cluster.model_topic
            deployment.create(topic, partitions, {"cleanup.policy": policy})
            deployment.produce(topic, records, key=b"key", headers={"format": "2", "epoch": "1"})
            worker = deployment.start()
            assert worker.process.wait(120) == 1
            return worker.log.splitlines()[-1]

    assert "set cleanup.policy=compact" in refusal(1, "compact,delete", [])
    assert "has 2 partitions" in refusal(2, "compact", [])
    assert "a newer release wrote it" in refusal(1, "compact", [b"lesson"])


def test_a_model_topic_made_again_leaves_replicas_equal_and_learning(deployment):
    workers = start_pair(deployment)
    seeded = deployment.scores_agreed_by_all()
    deployment.delete(deployment.cluster.model_topic)

    eventually(lambda: all("Loading the model again" in worker.log for worker in workers))
    assert set(deployment.scores_agreed_by_all()) == {0.5}
    deployment.seed()
    eventually(lambda: deployment.scores_agreed_by_all() == seeded)


def test_forgotten_text_leaves_the_disk_and_a_replica_that_missed_it(deployment, kafka_folder):
    topic = deployment.cluster.model_topic
    deployment.create(topic, config=QUICK_COMPACTION | {"compression.type": "uncompressed"})
    _, stalled = start_pair(deployment)
    before = deployment.scores_agreed_by_all([SECRET])
    deployment.report({"text": SECRET, "label": "spam", "reporter": "u1"})
    eventually(lambda: deployment.scores_agreed_by_all([SECRET]) != before)

    def is_on_disk(content):
        try:
            segments = kafka_folder.glob(f"*/{topic}-0/*.log*")
            return any(content in segment.read_bytes() for segment in segments)
        except FileNotFoundError:  # The cleaner is at work.
            return True

    assert is_on_disk(SECRET.encode())
    stalled.process.send_signal(signal.SIGSTOP)
    time.sleep(7)  # A replica allows deletions six seconds at least.
    deployment.command("forget", "--reporter", "u1")
    eventually(lambda: not is_on_disk(SECRET.encode()))
    eventually(lambda: not is_on_disk(lesson_key(Message(SECRET))))
    stalled.process.send_signal(signal.SIGCONT)

    eventually(lambda: "longer than deletions are kept" in stalled.log)
    assert deployment.scores_agreed_by_all([SECRET]) == before


def test_a_deposed_learners_late_write_is_ignored_and_overwritten(deployment, proxy):
    topic = deployment.cluster.model_topic
    deposed, _ = start_pair(deployment, "--guarantee", "at-least-once")
    before = deployment.scores_agreed_by_all([SECRET])
    report = {"text": SECRET, "label": "spam", "reporter": "u1"}

    with proxy.holding(PRODUCE, topic, "zephyr", provoke=lambda: deployment.report(report)):
        deposed.stop(signal.SIGKILL)
        deployment.report(report | {"label": "retract"})
        await_reports(deployment)

    def last_writes():
        records = [
            each for each in deployment.read(topic) if each.key() == lesson_key(Message(SECRET))
        ]
        return [(dict(each.headers())["epoch"], bool(each.value())) for each in records]

    successor = b"%d" % read_model(deployment.cluster).epoch
    eventually(lambda: any(epoch != successor for epoch, _ in last_writes()))
    eventually(lambda: last_writes()[-1] == (successor, False))
    assert deployment.scores_agreed_by_all([SECRET]) == before


def test_a_restore_that_a_crash_interrupts_shows_all_at_once(deployment, proxy):
    """At-least-once has no transaction to hide the first half."""
    cluster, backup = deployment.cluster, deployment.folder / "model"
    learner, _ = start_pair(deployment, "--guarantee", "at-least-once")
    old = deployment.scores_agreed_by_all()
    deployment.command("model", "export", backup)
    deployment.report(
        *(
            {"text": f"{PROBES[n % len(PROBES)]} {n}", "label": "spam", "reporter": f"u{n}"}
            for n in range(10_100)
        )
    )
    await_reports(deployment)
    newer = count_lessons(read_model(cluster).entries)

    with ThreadPoolExecutor() as background:
        restore = partial(background.submit, deployment.command, "model", "restore", backup)
        with proxy.holding(PRODUCE, cluster.model_topic, provoke=restore):
            learner.stop(signal.SIGKILL)
    eventually(lambda: deployment.scores_agreed_by_all() == old)

    log, sizes, inherited = ModelLog(), [], 0
    with Cursor(cluster, cluster.model_topic) as cursor:
        for records in cursor.between(0, 0, *deployment.ends(cluster.model_topic)):
            markers = np.flatnonzero([key.startswith(b"!") for key in records.keys.tolist()])
            for rows in filter(len, np.split(np.arange(len(records)), markers + 1)):
                epoch = log.epoch
                log.read(records[rows])
                sizes.append(count_lessons(log.entries))
                inherited = len(log.pending) if log.epoch > epoch else inherited
    older = count_lessons(read_entries(backup))
    assert 0 < inherited < newer - older
    assert set(sizes[sizes.index(newer) :]) == {newer, older}


def test_a_reporters_cap_survives_a_change_of_learner(deployment):
    first, second = start_pair(deployment)

    def report(numbers):
        reports = ({"text": unseen_text(n), "label": "ham", "reporter": "u1"} for n in numbers)
        deployment.report(*reports)

    report(range(200))
    eventually(lambda: first.metric("spamweir_reports_total", outcome="limited"))
    await_reports(deployment)
    failures = second.metric("spamweir_kafka_failures_total")
    assert first.stop() == 0
    report(range(200, 400))

    eventually(lambda: second.metric("spamweir_reports_total") == 200)
    assert second.metric("spamweir_reports_total", outcome="limited") == 200
    assert second.metric("spamweir_kafka_failures_total") == failures
