"""A random sample of the messages that have gone unreported for the grace period."""

import random
import time
from collections import deque
from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple, Self

from spamweir.messages import Messages
from spamweir_worker.config.settings import Settings
from spamweir_worker.formats.registry import decoder_for
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.codec.records import now_ms
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.kafka.failures import ignoring_timeouts

DRAW_SECONDS = 1
RUN_LENGTH = 100
RUNS_PER_DRAW = 3
RUNS_AT_TAKEOVER = 20
MAX_SAMPLED_BYTES = 5_000_000
"""Taking a sample from a text needs over 20 times its size in memory."""
LOOK_BACK_OFFSETS = 100_000
PROGRESS_CHECKS_PER_GRACE = 100
FETCH = {"max_partition_fetch_bytes": 128 << 10, "fetch_max_wait_ms": 100}


class Progress(NamedTuple):
    """How far the scorers had got in each partition, at a time."""

    time: float
    offsets: dict[int, int]


class TrafficSampler:
    """Samples short runs of the input topic, so that its cost does not grow with the traffic.

    A message's grace period starts at its verdict, not at its timestamp, because users cannot
    report a message that is still in a backlog.
    """

    def __init__(self, admin: Admin, settings: Settings) -> None:
        self._admin = admin
        self._cluster = settings.cluster
        self._grace = settings.grace_seconds
        self._decoder = decoder_for(settings.input)
        self._topic: Topic | None = None
        self._history: deque[Progress] = deque()
        self._drawn_up_to: dict[int, int] = {}
        self._next_draw = 0.0
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def sample(self) -> Messages:
        """Some messages whose grace has ended since the last call. Most calls return none at once.

        Raises TopicDeletedError if the input topic was deleted.
        """
        if time.monotonic() < self._next_draw:
            return Messages([])
        self._next_draw = time.monotonic() + DRAW_SECONDS
        self._check_topic()
        with ignoring_timeouts():  # Reports must not wait for a huge batch on a slow link.
            return self._draw()
        return Messages([])

    def _draw(self) -> Messages:
        max_runs = RUNS_PER_DRAW if self._drawn_up_to else RUNS_AT_TAKEOVER
        runs = [
            (partition, start, min(start + RUN_LENGTH, fresh.stop))
            for partition, fresh in self._newly_past_grace().items()
            for start in fresh[::RUN_LENGTH]
        ]
        texts: list[str] = []
        for partition, start, end in random.sample(runs, min(max_runs, len(runs))):
            for records in self._cursor.between(partition, start, end):
                usual = records[records.sizes <= MAX_SAMPLED_BYTES]
                texts += self._decoder.decode_messages(usual).messages.texts
        return Messages(texts)

    def _check_topic(self) -> None:
        """Raises if the input topic was deleted, which voids the offsets that are kept here."""
        if self._topic is None:
            self._topic = self._admin.find(self._cluster.input_topic)
        else:
            self._admin.check_not_deleted(self._topic)

    def _newly_past_grace(self) -> dict[int, range]:
        """For each partition, the offsets whose grace has ended since the last call."""
        progress = self._progress_before_grace()
        ends = {
            partition: offset
            for partition, offset in progress.offsets.items()
            if offset > self._drawn_up_to.get(partition, 0)
        }
        # Timestamps are a last resort: one from a fast clock holds back all that come after it.
        if ends and time.monotonic() - progress.time < self._grace:
            cutoff = now_ms() - int(self._grace * 1000)
            for partition, first_young in self._cursor.offsets_at(ends, cutoff):
                if first_young is not None:
                    ends[partition] = min(ends[partition], first_young)
        fresh = {}
        for partition, end in ends.items():
            start = max(self._drawn_up_to.get(partition, 0), end - LOOK_BACK_OFFSETS)
            if start < end:
                fresh[partition], self._drawn_up_to[partition] = range(start, end), end
        return fresh

    def _progress_before_grace(self) -> Progress:
        """The scorers' progress a grace period ago, or the oldest known if the learner is newer."""
        now, history = time.monotonic(), self._history
        if not history or now - history[-1].time >= self._grace / PROGRESS_CHECKS_PER_GRACE:
            committed = self._admin.committed(self._cluster.group, self._cluster.input_topic)
            history.append(
                Progress(now, {key.partition: at.offset for key, at in committed.items()})
            )
        while len(history) > 1 and history[1].time <= now - self._grace:
            history.popleft()
        return history[0]

    @cached_property
    def _cursor(self) -> Cursor:
        return self._cleanup.enter_context(
            Cursor(self._cluster, self._cluster.input_topic, **FETCH)
        )
