"""A random sample of the messages that have gone unreported for the grace period."""

import random
import time
from collections import deque
from contextlib import ExitStack
from functools import cached_property
from typing import Self

from worker.decoding import MessageDecoder
from worker.kafka.cursor import Cursor
from worker.kafka.records import now_ms
from worker.kafka.topics import Admin
from worker.settings import Settings

DRAW_SECONDS = 1
RUN_LENGTH = 100
RUNS_IN_A_DRAW = 3
RUNS_AT_TAKEOVER = 20
LOOK_BACK_OFFSETS = 100_000
MARKS_IN_A_GRACE = 100
FETCH = {"max_partition_fetch_bytes": 128 << 10, "fetch_max_wait_ms": 100}


class Traffic:
    """Draws short runs of the input topic, so its cost does not grow with the traffic.

    A message comes of age once it is older than the grace period and its verdict is too: users
    cannot report what is still waiting in a backlog.
    """

    def __init__(self, admin: Admin, settings: Settings) -> None:
        self._admin = admin
        self._cluster = settings.cluster
        self._grace = settings.grace_seconds
        self._decoder = MessageDecoder(settings.input)
        self._marks: deque[tuple[float, dict[int, int]]] = deque()
        """When the scorers had reached which offsets."""
        self._drawn_up_to: dict[int, int] = {}
        self._next_draw = 0.0
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def sample(self) -> list[str]:
        """Texts that have come of age since the last call. Most calls return at once with none."""
        if time.monotonic() < self._next_draw:
            return []
        self._next_draw = time.monotonic() + DRAW_SECONDS
        most_runs = RUNS_IN_A_DRAW if self._drawn_up_to else RUNS_AT_TAKEOVER
        runs = [
            (partition, start, min(start + RUN_LENGTH, fresh.stop))
            for partition, fresh in self._newly_of_age().items()
            for start in fresh[::RUN_LENGTH]
        ]
        texts: list[str] = []
        for partition, start, end in random.sample(runs, min(most_runs, len(runs))):
            for records in self._cursor.between(partition, start, end):
                of_age = records[records.timestamps <= self._cutoff()]
                texts += self._decoder.decode(of_age).texts
        return texts

    def _newly_of_age(self) -> dict[int, range]:
        scored = {
            partition: offset
            for partition, offset in self._scored_a_grace_ago().items()
            if offset > self._drawn_up_to.get(partition, 0)
        }
        fresh = {}
        for partition, young in self._cursor.offsets_at(scored, self._cutoff()) if scored else ():
            end = scored[partition] if young is None else min(scored[partition], young)
            start = max(self._drawn_up_to.get(partition, 0), end - LOOK_BACK_OFFSETS)
            if start < end:
                fresh[partition], self._drawn_up_to[partition] = range(start, end), end
        return fresh

    def _scored_a_grace_ago(self) -> dict[int, int]:
        """Early in a term there is no mark that old, and the first one stands in for it."""
        now, marks = time.monotonic(), self._marks
        if not marks or now - marks[-1][0] >= self._grace / MARKS_IN_A_GRACE:
            committed = self._admin.committed(self._cluster.group, self._cluster.input_topic)
            marks.append((now, {key.partition: at.offset for key, at in committed.items()}))
        while len(marks) > 1 and marks[1][0] <= now - self._grace:
            marks.popleft()
        return marks[0][1]

    def _cutoff(self) -> int:
        return now_ms() - int(self._grace * 1000)

    @cached_property
    def _cursor(self) -> Cursor:
        return self._cleanup.enter_context(
            Cursor(self._cluster, self._cluster.input_topic, **FETCH)
        )
