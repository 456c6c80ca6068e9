"""Scoring slices on a second thread, and gathering their outputs into commits."""

import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple, Self

from spamweir.features.batches import TextBatch
from spamweir.model.scoring import Floats
from spamweir_worker.follow.loop import Snapshot
from spamweir_worker.formats.decoder import DecodedMessages
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.unpacking import SLICE_BYTES
from spamweir_worker.kafka.group import GroupReader
from spamweir_worker.kafka.writer import Writer
from spamweir_worker.runtime.metrics import Metrics
from spamweir_worker.score.outputs import OutputBuilder, SliceOutput

SLICES_AHEAD = 2
"""How many slices may wait for the scoring thread. With this many, it never idles for Python."""
GATHER_SECONDS = 0.5
MAX_SLICES = 32
QUICK_COMMIT_SECONDS = 1
FETCH_BYTES_PER_SLICE = 64 << 10
MAX_FETCH_BYTES = MAX_SLICES * FETCH_BYTES_PER_SLICE


class _PendingSlice(NamedTuple):
    records: Records
    decoded: DecodedMessages
    model: Snapshot
    scores: Future[Floats]


class Publisher:
    """Scores slices, writes their outputs and commits them, in batches of a bounded size.

    The producer has no back-pressure, so the bound is kept here. It starts at one slice for each
    commit, doubles after a quick commit and halves after a slow one. So a replica that has timed
    out makes progress on its next attempt, however slow the work or the broker.
    """

    def __init__(
        self, output_builder: OutputBuilder, reader: GroupReader, writer: Writer, metrics: Metrics
    ) -> None:
        self._output_builder = output_builder
        self._reader = reader
        self._writer = writer
        self._metrics = metrics
        self._kernel_thread = ThreadPoolExecutor(1, "kernel")
        self._scoring: deque[_PendingSlice] = deque()
        self._written: list[SliceOutput] = []
        self._uncommitted_slices = 0
        """A slice of one huge record counts as many."""
        self._slices_per_commit = 1
        self._due_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._kernel_thread.shutdown(cancel_futures=True)

    @property
    def fetch_bytes(self) -> int:
        return self._slices_per_commit * FETCH_BYTES_PER_SLICE

    @property
    def is_due(self) -> bool:
        """Whether enough slices have gathered, or waited long enough, to commit now."""
        waiting = self._uncommitted_slices
        return waiting >= self._slices_per_commit or (
            waiting > 0 and time.monotonic() > self._due_at
        )

    def score(self, slices: Iterable[tuple[Records, DecodedMessages]], model: Snapshot) -> None:
        """Queue slices for the scoring thread, which runs without the GIL. It does not block."""
        for records, decoded in slices:
            if not self._uncommitted_slices:
                self._due_at = time.monotonic() + GATHER_SECONDS
            self._uncommitted_slices += _size_in_slices(records)
            batch = TextBatch.of(decoded.messages)
            scores = self._kernel_thread.submit(model.scorer.score_batch, batch)
            self._scoring.append(_PendingSlice(records, decoded, model, scores))

    def publish(self) -> None:
        """Write the outputs of all but the newest `SLICES_AHEAD` slices. Waits for their scores.

        A huge record is never left waiting, so no two are in memory as text at once.
        """
        has_huge = any(_size_in_slices(each.records) > SLICES_AHEAD for each in self._scoring)
        self._write(leaving=0 if has_huge else SLICES_AHEAD)

    def commit(self) -> None:
        """Commit the outputs with the offsets of all that was read, and only then count them."""
        self._write(leaving=0)
        began = time.monotonic()
        self._writer.commit(self._reader)
        outputs, self._written, self._uncommitted_slices = self._written, [], 0
        if not outputs:
            return
        is_quick = time.monotonic() - began < QUICK_COMMIT_SECONDS
        slices = self._slices_per_commit * 2 if is_quick else self._slices_per_commit // 2
        self._slices_per_commit = min(max(slices, 1), MAX_SLICES)
        self._metrics.commits.labels("score").inc()
        for output in outputs:
            self._metrics.count_verdicts(output.verdicts, output.scores, output.timestamps)
            self._metrics.count_dead_letters(output.refusals.values())

    def _write(self, leaving: int) -> None:
        """Write the oldest slices' outputs until `leaving` remain queued. Waits for scores."""
        while len(self._scoring) > leaving:
            output = self._output_of(self._scoring.popleft())
            for topic, written in output.writes:
                self._writer.write(topic, written)
            # The writes would keep their input in memory.
            self._written.append(replace(output, writes=[]))

    def _output_of(self, pending: _PendingSlice) -> SliceOutput:
        """The slice's texts are freed on return, before its writes are copied for sending."""
        records, decoded, model, scores = pending
        return self._output_builder.build(records, decoded, model, scores.result())


def _size_in_slices(records: Records) -> int:
    return max(records.buffer_bytes // SLICE_BYTES, 1)
