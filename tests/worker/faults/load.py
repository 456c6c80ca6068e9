"""Numbered messages and reports, and the audit that each was dealt with once."""

import json
import threading
import time
from collections import Counter

import msgspec
from confluent_kafka import Producer

from spamweir.store.lessons import Lesson
from spamweir_worker.client.live import read_model
from tests.worker.deployment import HAM, SPAM, eventually

PARTITIONS = 6
TEXTS = SPAM + HAM
UNREADABLE_EVERY = 101
MESSAGES_TO_A_REPORT = 100
RETRACTED_EVERY = 7
INVALID_EVERY = 11
TICK_SECONDS = 0.02


def is_unreadable(number):
    return number % UNREADABLE_EVERY == UNREADABLE_EVERY - 1


def text_of(number):
    """Each partition gets each text, so that replicas can be compared."""
    return TEXTS[number // PARTITIONS % len(TEXTS)]


def report_of(number):
    row = number % len(TEXTS)
    label = "spam" if row < len(SPAM) else "ham"
    return {"text": f"{TEXTS[row]} {number}", "label": label, "reporter": f"u{number}"}


class Load:
    """Sends at a steady rate for the length of a `with` block."""

    def __init__(self, deployment, rate):
        self._deployment = deployment
        self._cluster = deployment.cluster
        self._rate = rate
        self.messages = self.reports = 0
        self._failures = []
        patient = {"enable.idempotence": True, "queue.buffering.max.messages": 0}
        self._producer = Producer(
            deployment.client | patient | {"reconnect.backoff.max.ms": 500},
            on_delivery=lambda error, _: error and self._failures.append(error),
        )
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, error, *_):
        self._stopping.set()
        self._thread.join()
        if not error:
            assert self._producer.flush(120) == 0
            assert not self._failures

    def await_messages(self, count):
        eventually(lambda: self.messages >= count)

    def _run(self):
        began = time.monotonic()
        while not self._stopping.wait(TICK_SECONDS):
            self._send_up_to(int((time.monotonic() - began) * self._rate))

    def _send_up_to(self, count):
        for number in range(self.messages, count):
            message = {"id": number, "text": text_of(number)}
            value = f"message {number}" if is_unreadable(number) else msgspec.json.encode(message)
            self._producer.produce(self._cluster.input_topic, value, partition=number % PARTITIONS)
            self.messages += 1
            if number % MESSAGES_TO_A_REPORT == 0:
                self._report(self.reports)
                self.reports += 1
        self._producer.poll(0)

    def _report(self, number):
        values = [json.dumps(report_of(number))]
        if number % RETRACTED_EVERY == 0:
            values.append(json.dumps(report_of(number) | {"label": "retract"}))
        if number % INVALID_EVERY == 0:
            values.append(f"report {number}")
        for value in values:
            self._producer.produce(self._cluster.feedback_topic, value, key=str(number))

    def audit(self, *, exactly_once, one_release=True):
        """Wait until all is dealt with, and check it. Returns how many answers were repeats.

        Only replicas of one release must give a text the same score at a model position.
        """
        deployment, cluster = self._deployment, self._cluster
        eventually(lambda: deployment.has_read(cluster.input_topic, cluster.group), 300)
        eventually(lambda: deployment.has_read(cluster.feedback_topic, cluster.learner_group), 300)
        self._audit_lessons()
        repeats = self._audit_verdicts(one_release) + self._audit_dead_letters()
        assert not (exactly_once and repeats), f"{repeats} answers were repeated"
        return repeats

    def _audit_verdicts(self, one_release):
        next_offsets, scores, repeats = [0] * PARTITIONS, {}, 0

        def next_readable(partition):
            offset = next_offsets[partition]
            return offset + is_unreadable(offset * PARTITIONS + partition)

        for record in self._deployment.stream(self._cluster.output_topic):
            verdict = msgspec.json.decode(record.value())
            number, partition, offset = verdict["id"], verdict["partition"], verdict["offset"]
            assert number == offset * PARTITIONS + partition
            assert offset <= next_readable(partition), f"a verdict is missing before {verdict}"
            if offset < next_offsets[partition]:
                repeats += 1
            else:
                next_offsets[partition] = offset + 1
            score = scores.setdefault((verdict["model"], text_of(number)), verdict["score"])
            assert not one_release or score == verdict["score"], (
                f"one model gave {score} and {verdict}"
            )
        for partition in range(PARTITIONS):
            assert next_readable(partition) * PARTITIONS + partition >= self.messages
        return repeats

    def _audit_dead_letters(self):
        command = "spamweir-topic", self._cluster.control_topic.encode()
        ours = (each for each in self._deployment.dead_letters() if command not in each.headers())
        letters = Counter(letter.value().decode() for letter in ours)
        expected = {f"message {n}" for n in range(self.messages) if is_unreadable(n)}
        expected |= {f"report {n}" for n in range(0, self.reports, INVALID_EVERY)}
        assert letters.keys() == expected
        return letters.total() - len(expected)

    def _audit_lessons(self):
        self._deployment.settle(self._cluster.model_topic)
        entries = read_model(self._cluster).entries.values()
        votes = Counter(
            (entry.text, vote.label, vote.reporter)
            for entry in entries
            if isinstance(entry, Lesson)
            for vote in entry.votes
            if vote.origin == "user"
        )
        standing = [report_of(n) for n in range(self.reports) if n % RETRACTED_EVERY]
        assert votes == Counter(tuple(report.values()) for report in standing)
