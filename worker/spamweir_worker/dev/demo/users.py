"""Simulated users: they send messages, read the verdicts and report those that were not right."""

import random
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from spamweir.errors import UserError
from spamweir.reports import Label
from spamweir_worker.config.settings import Cluster
from spamweir_worker.dev.demo.schedule import DemoMessage
from spamweir_worker.dev.demo.tally import ScoredMessage, Tally
from spamweir_worker.formats.schemas import Report

USERS = 500
REPORT_DELAY_SECONDS = 0.5
TICK_MS = 50
SILENCE_LIMIT_SECONDS = 120
MAX_CATCH_UP_SECONDS = 0.25
# Keeps a record within Kafka's default limit of 1 MB, even if every character is escaped.
MAX_CHARACTERS = 100_000


class Users:
    def __init__(self, cluster: Cluster, tally: Tally) -> None:
        self._cluster = cluster
        self._tally = tally
        self._producer = KafkaProducer(bootstrap_servers=cluster.servers, linger_ms=5)
        self._consumer = _verdicts_from_now(cluster)
        self._unscored: dict[str, DemoMessage] = {}
        self._due_reports: deque[tuple[float, DemoMessage]] = deque()
        self._last_verdict = time.monotonic()
        self._random = random.Random(0)

    def play(self, messages: Iterable[DemoMessage], rate: float) -> Iterator[None]:
        """Sends `rate` messages a second, yielding after each short step with the tally updated.

        Ends when every message has its verdict. Raises UserError if the worker stops answering.
        """
        due = time.monotonic()
        for number, message in enumerate(messages):
            # Send more slowly if the worker lags, so that reports still arrive in time to help.
            while time.monotonic() < due or len(self._unscored) > rate:
                self._step()
                yield
            self._unscored[f"demo-{number}"] = message
            text = message.text[:MAX_CHARACTERS]
            self._send(self._cluster.input_topic, {"text": text, "id": f"demo-{number}"})
            due = max(due + 1 / rate, time.monotonic() - MAX_CATCH_UP_SECONDS)
        while self._unscored:
            self._step()
            yield

    def close(self) -> None:
        self._consumer.close()
        self._producer.close(timeout=1)

    def _step(self) -> None:
        self._read_verdicts()
        self._report()
        if time.monotonic() - self._last_verdict > SILENCE_LIMIT_SECONDS:
            raise UserError(f"The worker gave no verdict for {SILENCE_LIMIT_SECONDS} seconds.")

    def _read_verdicts(self) -> None:
        for record in chain.from_iterable(self._consumer.poll(TICK_MS).values()):
            self._last_verdict = time.monotonic()
            verdict = msgspec.json.decode(record.value)
            name = str(verdict.get("id") or verdict["offset"])
            message = self._unscored.pop(name, None) or DemoMessage(f"(your message {name})", None)
            scored = ScoredMessage(message, verdict["verdict"], verdict["score"])
            self._tally.add(scored)
            if scored.needs_report:
                self._due_reports.append((time.monotonic() + REPORT_DELAY_SECONDS, message))

    def _report(self) -> None:
        while self._due_reports and self._due_reports[0][0] <= time.monotonic():
            _, message = self._due_reports.popleft()
            label: Label = "spam" if message.is_spam else "ham"
            reporter = f"u{self._random.randrange(USERS)}"
            self._send(
                self._cluster.feedback_topic, Report(message.text[:MAX_CHARACTERS], label, reporter)
            )
            self._tally.add_report(message)

    def _send(self, topic: str, value: object) -> None:
        self._producer.send(topic, msgspec.json.encode(value))


def _verdicts_from_now(cluster: Cluster) -> KafkaConsumer:
    consumer = KafkaConsumer(bootstrap_servers=cluster.servers, isolation_level="read_committed")
    topic = cluster.output_topic
    partitions = [TopicPartition(topic, index) for index in consumer.partitions_for_topic(topic)]
    consumer.assign(partitions)
    for partition, end in consumer.end_offsets(partitions).items():
        consumer.seek(partition, end)
    return consumer
