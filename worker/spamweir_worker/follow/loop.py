"""The follow loop: keeps this replica's model equal to the model topic."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kafka.errors import KafkaTimeoutError

from spamweir.model.scoring import Scorer
from spamweir.store.lesson_store import LessonStore
from spamweir_worker.config.settings import Cluster
from spamweir_worker.follow.model_log import ModelLog
from spamweir_worker.follow.read_state import CHECK_SECONDS, Reading, StaleReadingError
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.runtime.health import Pulse
from spamweir_worker.runtime.metrics import Metrics

log = logging.getLogger(__name__)

REST_FOR_EACH_SECOND_OF_WORK = 10
LONGEST_REST_SECONDS = 0.5
"""`partial_fit` costs the same for one lesson as for hundreds, so let them gather."""
CATCH_UP_SECONDS = 30
LOADING = "the model is loading"


@dataclass(frozen=True)
class Snapshot:
    scorer: Scorer
    position: int


class Follower:
    def __init__(self, cluster: Cluster, metrics: Metrics) -> None:
        self._cluster = cluster
        self._metrics = metrics
        self._reading: Reading | None = None
        self._is_connected = False
        self._progress = threading.Condition()
        self.snapshot: Snapshot | None = None
        """The model to score with, or None until it has caught up."""

    def await_model(self, pulse: Pulse) -> bool:
        """Blocks until there is a snapshot. Returns False if the worker stops first."""
        while self.snapshot is None:
            if not pulse.wait(0.02, LOADING):
                return False
        return True

    @contextmanager
    def holding(self, topic: Topic, up_to: int = 0) -> Iterator[ModelLog]:
        """What has been read, held still for another thread. Blocks until it reaches `up_to`."""
        with self._progress:
            if not self._progress.wait_for(
                lambda: not self._is_heading_for(up_to), CATCH_UP_SECONDS
            ):
                raise KafkaTimeoutError(f"topic {topic.name} has not shown offset {up_to}")
            reading = self._reading
            if reading is None or reading.topic.id != topic.id or reading.offset < up_to:
                raise StaleReadingError(LOADING)
            yield reading.model_log

    def run(self, pulse: Pulse) -> None:
        """Returns early, to be run again, when what was read cannot be built on."""
        cluster = self._cluster
        try:
            with Admin(cluster) as admin, Cursor(cluster, cluster.model_topic) as cursor:
                self._reading = self._reading or Reading(topics.model_topic(admin, cluster))
                self._is_connected = True
                self._follow(self._reading, admin, cursor, pulse)
        except StaleReadingError as error:
            log.warning("Loading the model again, because %s", error.args[0])
            self._reading = self.snapshot = None
        finally:
            with self._progress:
                self._is_connected = False
                self._progress.notify_all()

    def _is_heading_for(self, offset: int) -> bool:
        """Whether to wait for this offset: it is still ahead, and the loop is reading."""
        reading = self._reading
        return self._is_connected and reading is not None and reading.offset < offset

    def _follow(self, reading: Reading, admin: Admin, cursor: Cursor, pulse: Pulse) -> None:
        cursor.seek({0: reading.offset})
        self._check_topic(reading, admin)
        while pulse.beat(None if self.snapshot else LOADING):
            if reading.offset >= reading.end:
                reading.complete_at = reading.checked_at
            if self._is_snapshot_due(reading):
                began = time.monotonic()
                self._take_snapshot(reading)
                work = time.monotonic() - began
                pulse.rest(min(work * REST_FOR_EACH_SECOND_OF_WORK, LONGEST_REST_SECONDS))
            self._read(reading, cursor)
            if time.time() - reading.checked_at > CHECK_SECONDS:
                self._check_topic(reading, admin)

    def _check_topic(self, reading: Reading, admin: Admin) -> None:
        """A poll cannot tell a quiet topic from a deleted one, or from a broker that is down."""
        began = time.time()
        topic = topics.model_topic(admin, self._cluster)
        (end,) = admin.ends(topic).values()
        if topic.id != reading.topic.id or end < reading.offset:
            raise StaleReadingError(f"topic {topic.name} was deleted or cut short")
        reading.topic, reading.end, reading.checked_at = topic, end, began
        self._metrics.set_lag(topic.name, end - reading.offset)

    def _read(self, reading: Reading, cursor: Cursor) -> None:
        for records in cursor.poll():
            if reading.may_have_missed_tombstones:
                raise StaleReadingError("it fell behind for longer than deletions are kept")
            if records.offsets[0] < reading.offset:
                raise StaleReadingError(f"topic {records.topic} was deleted or cut short")
            with self._progress:
                changes = reading.model_log.read(records)
                reading.offset = cursor.positions[0]
            if reading.store is not None:
                reading.unapplied += changes
        with self._progress:
            reading.offset = cursor.positions[0]
            self._progress.notify_all()

    def _is_snapshot_due(self, reading: Reading) -> bool:
        if reading.store is None:
            return reading.offset >= reading.end
        return self.snapshot is None or self.snapshot.position != reading.model_log.position

    def _take_snapshot(self, reading: Reading) -> None:
        """Bring the model up to the last checkpoint."""
        previous, position = self.snapshot, reading.model_log.position
        if reading.store is None:
            reading.store, reading.unapplied = (
                LessonStore(),
                list(reading.model_log.entries.items()),
            )
        store = reading.store
        changed = store.apply(reading.unapplied)
        reading.unapplied = []
        scorer = previous.scorer if previous and not changed else store.model.scorer()
        self.snapshot = Snapshot(scorer, position)
        self._metrics.set_model(position, store.lessons, trained=scorer.trained)
        if previous is None or previous.scorer.trained != scorer.trained:
            _announce(store, trained=scorer.trained)


def _announce(store: LessonStore, *, trained: bool) -> None:
    counts = store.lessons["spam"], store.lessons["ham"]
    if trained:
        log.info("Scoring with a model of %d spam and %d ham lessons", *counts)
    else:
        log.warning(
            "Every verdict is unsure, because the model has too little of spam or of ham "
            "(%d spam and %d ham lessons). Send reports, or run spamweir train FILE --publish",
            *counts,
        )
