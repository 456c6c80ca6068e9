"""Prometheus metrics, updated once for each batch and only after it is committed."""

import collections
import platform
import time
from collections.abc import Iterable, Mapping
from functools import partial
from importlib.metadata import version
from itertools import product
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter, Gauge, Info, ProcessCollector

from spamweir.model.verdicts import VERDICTS
from spamweir.reports import OUTCOMES, Label, Receipt, ReportLabel
from spamweir_worker.config.settings import Cluster
from spamweir_worker.formats.reasons import REASONS, Reason
from spamweir_worker.runtime.health import Health
from spamweir_worker.runtime.histogram import BatchHistogram

SCORE_BOUNDS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
DELAY_BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
LABELS = get_args(Label)


class Metrics:
    def __init__(self, cluster: Cluster, health: Health) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="spamweir", registry=self.registry)
        gauge = partial(Gauge, namespace="spamweir", registry=self.registry)

        self._messages = counter("messages", "Messages given a verdict.", ["verdict"])
        self._dead_letters = counter("dead_letters", "Unreadable records.", ["reason"])
        self._reports = counter("reports", "Reports and what became of them.", ["label", "outcome"])
        self._contradictions = counter(
            "contradicting_reports", "Reports that said the opposite of the model.", ["label"]
        )
        self._disputed_blocks = counter(
            "disputed_blocks", "Ham reports about messages that score above the spam threshold."
        )
        self._gaps = counter("skipped_offsets", "Offsets deleted before they were read.", ["topic"])
        self.commits = counter("commits", "Batches of work committed to Kafka.", ["loop"])
        self.failures = counter("kafka_failures", "Errors that made a loop reconnect.", ["loop"])
        self._scores = BatchHistogram("spamweir_score", "Scores of messages.", SCORE_BOUNDS)
        self._delays = BatchHistogram(
            "spamweir_delay_seconds",
            "Time from a message's timestamp to its committed verdict.",
            DELAY_BOUNDS,
        )
        self.registry.register(self._scores)
        self.registry.register(self._delays)

        self._lag = gauge(
            "consumer_lag", "Offsets that this replica has yet to read.", ["loop", "topic"]
        )
        self._loop_of_topic = {
            cluster.input_topic: "score",
            cluster.feedback_topic: "learn",
            cluster.control_topic: "learn",
            cluster.model_topic: "follow",
        }
        self._position = gauge("model_position", "This replica's position in the model topic.")
        self._lessons = gauge("model_lessons", "Lessons in the model.", ["label"])
        self._trained = gauge(
            "model_trained", "0 while every verdict is unsure for lack of lessons."
        )
        self._threshold = gauge("spam_threshold", "The score above which this replica says spam.")
        self._budget = gauge(
            "max_good_blocked_ratio", "The budget that set the spam threshold, or 0 if it is fixed."
        )
        self.held_reports = gauge(
            "held_reports", "Reports that wait for the operator to accept them."
        )
        self.learner = gauge("learner", "1 on the replica that is the learner.")
        ready = gauge("ready", "1 while connected and caught up with the model.")
        ready.set_function(lambda: not health.not_ready_reasons())
        progress = gauge(
            "progress_timestamp_seconds", "When each loop last began an iteration.", ["loop"]
        )
        for name, heartbeat in health.heartbeats.items():
            progress.labels(name).set_function(partial(getattr, heartbeat, "last_beat"))
        build = Info("spamweir_build", "Versions in this replica.", registry=self.registry)
        build.info({"version": version("spamweir"), "python": platform.python_version()})

        sources = [cluster.input_topic, cluster.feedback_topic, cluster.control_topic]
        _export_zeros(self._messages, VERDICTS)
        _export_zeros(self._dead_letters, REASONS)
        _export_zeros(self._reports, get_args(ReportLabel), OUTCOMES)
        _export_zeros(self._reports, ["unknown"], ["invalid"])
        _export_zeros(self._contradictions, LABELS)
        _export_zeros(self._gaps, sources)
        _export_zeros(self.commits, ["score", "learn"])
        _export_zeros(self.failures, health.heartbeats)
        _export_zeros(self._lessons, LABELS)
        for topic in self._loop_of_topic:
            self.set_lag(topic, 0)

    def count_verdicts(
        self, verdicts: NDArray[np.uint8], scores: NDArray[np.float64], sent_ms: NDArray[np.int64]
    ) -> None:
        counts = np.bincount(verdicts, minlength=len(VERDICTS)).tolist()
        for verdict, count in zip(VERDICTS, counts, strict=True):
            self._messages.labels(verdict).inc(count)
        self._scores.observe(scores)
        self._delays.observe(np.maximum(time.time() - sent_ms[sent_ms >= 0] / 1000, 0))

    def count_dead_letters(self, reasons: Iterable[Reason]) -> None:
        for reason, count in collections.Counter(reasons).items():
            self._dead_letters.labels(reason).inc(count)

    def count_reports(self, receipts: Mapping[tuple[str, Receipt], int]) -> None:
        for (label, receipt), count in receipts.items():
            self._reports.labels(label, receipt.outcome).inc(count)
            if receipt.contradicted:
                self._contradictions.labels(label).inc(count)
            if receipt.disputes_block:
                self._disputed_blocks.inc(count)

    def count_gap(self, topic: str, offsets: int) -> None:
        self._gaps.labels(topic).inc(offsets)

    def set_lag(self, topic: str, offsets: int | None) -> None:
        if offsets is not None:
            self._lag.labels(self._loop_of_topic[topic], topic).set(offsets)

    def set_model(self, position: int, lessons: Mapping[Label, int], *, trained: bool) -> None:
        self._position.set(position)
        self._trained.set(trained)
        for label, count in lessons.items():
            self._lessons.labels(label).set(count)

    def set_threshold(self, spam_threshold: float, max_good_blocked: float | None) -> None:
        self._threshold.set(spam_threshold)
        self._budget.set(max_good_blocked or 0)


def _export_zeros(metric: Counter | Gauge, *label_values: Iterable[str]) -> None:
    """Export each series at 0, because `rate` misses the increment that creates a series."""
    for labels in product(*label_values):
        metric.labels(*labels)
