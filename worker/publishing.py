"""Gathering answers into commits that the broker can finish in time."""

import time
from collections.abc import Iterable
from concurrent.futures import Future

from worker.answering import Answer
from worker.kafka.group import GroupReader
from worker.kafka.writer import Writer
from worker.metrics import Metrics

GATHER_SECONDS = 0.5
MOST_SLICES = 16
QUICK_COMMIT_SECONDS = 1
FETCH_BYTES_A_SLICE = 256 << 10


class Publisher:
    """The producer has no back-pressure, so this bounds what waits in it.

    It starts with one slice to a commit, and takes more only while commits are quick. However slow
    the work or the broker, a replica that has timed out gets further the next time.
    """

    def __init__(self, reader: GroupReader, writer: Writer, metrics: Metrics) -> None:
        self._reader = reader
        self._writer = writer
        self._metrics = metrics
        self._room = 1
        self._answers: list[Future[Answer]] = []
        self._due_at = 0.0

    @property
    def fetch_bytes(self) -> int:
        return self._room * FETCH_BYTES_A_SLICE

    @property
    def is_due(self) -> bool:
        waiting = len(self._answers)
        return waiting >= self._room or (waiting > 0 and time.monotonic() > self._due_at)

    def add(self, answers: Iterable[Future[Answer]]) -> None:
        """Waits for all but the newest, which is scored while the caller decodes the next."""
        for answer in answers:
            if not self._answers:
                self._due_at = time.monotonic() + GATHER_SECONDS
            self._write()
            self._answers.append(answer)

    def commit(self) -> None:
        """Commit the answers with the offsets of all that was read, and only then count them."""
        self._write()
        began = time.monotonic()
        self._writer.commit(self._reader)
        answers, self._answers = [answer.result() for answer in self._answers], []
        if not answers:
            return
        is_quick = time.monotonic() - began < QUICK_COMMIT_SECONDS
        self._room = min(self._room * 2, MOST_SLICES) if is_quick else max(self._room // 2, 1)
        self._metrics.commits.labels("score").inc()
        for answer in answers:
            self._metrics.count_verdicts(answer.verdicts, answer.scores, answer.timestamps)
            self._metrics.count_dead_letters(answer.refusals.values())

    def _write(self) -> None:
        """Send the newest answer, once it is ready. Those before it have been sent."""
        for topic, records in self._answers[-1].result().writes if self._answers else ():
            self._writer.write(topic, records)
