"""The follow loop: keeps this replica's model equal to the model topic."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kafka.errors import KafkaTimeoutError

from spamweir.model.rules import Rules
from spamweir.model.scoring import Scorer
from spamweir.model.verdicts import Thresholds
from spamweir.store.lesson_store import LessonStore
from spamweir_worker.config.settings import Settings
from spamweir_worker.follow.admission import Admission
from spamweir_worker.follow.model_log import ModelLog
from spamweir_worker.follow.read_state import CHECK_SECONDS, ReadState, StaleReadError
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.kafka.failures import TopicDeletedError
from spamweir_worker.runtime.health import Heartbeat
from spamweir_worker.runtime.metrics import Metrics

log = logging.getLogger(__name__)

PAUSE_PER_SECOND_OF_WORK = 10
MAX_PAUSE_SECONDS = 0.5
"""The loop pauses to batch changes: each snapshot copies the model, however little has changed."""
CATCH_UP_SECONDS = 30
LOADING = "the model is loading"


@dataclass(frozen=True)
class Snapshot:
    """An immutable model to score with, and the offset of the checkpoint that it reflects."""

    scorer: Scorer
    rules: Rules
    thresholds: Thresholds
    position: int


class Follower:
    """Runs the follow loop, and shares the model with the score and learn loops' threads."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._cluster = settings.cluster
        self._threshold_settings = settings.threshold_settings
        self._admission = Admission(settings)
        self._metrics = metrics
        self._state: ReadState | None = None
        self._is_connected = False
        self._progress = threading.Condition()
        self.snapshot: Snapshot | None = None
        """The model to score with, or None until it has caught up."""

    def await_model(self, heartbeat: Heartbeat) -> bool:
        """Blocks until there is a snapshot. Returns False if the worker stops first."""
        while self.snapshot is None:
            if not heartbeat.wait(0.02, LOADING):
                return False
        return True

    @contextmanager
    def locked_log(self, topic: Topic, up_to: int = 0) -> Iterator[ModelLog]:
        """Yield the model log, locked against the follow loop, once it is read up to `up_to`.

        Raises KafkaTimeoutError if that takes too long, and StaleReadError while the model loads.
        """
        with self._progress:
            if not self._progress.wait_for(
                lambda: not self._should_wait_for(up_to), CATCH_UP_SECONDS
            ):
                raise KafkaTimeoutError(f"topic {topic.name} has not shown offset {up_to}")
            state = self._state
            if state is None or state.topic.id != topic.id or state.offset < up_to:
                raise StaleReadError(LOADING)
            yield state.model_log

    def run(self, heartbeat: Heartbeat) -> None:
        """Follow the topic until the worker stops. Returns early if the model must be reloaded."""
        cluster = self._cluster
        try:
            with Admin(cluster) as admin, Cursor(cluster, cluster.model_topic) as cursor:
                self._state = self._state or ReadState(topics.model_topic(admin, cluster))
                self._is_connected = True
                self._follow(self._state, admin, cursor, heartbeat)
        except TopicDeletedError:
            self._discard_model(f"topic {cluster.model_topic} was deleted")
        except StaleReadError as error:
            self._discard_model(error.args[0])
        finally:
            with self._progress:
                self._is_connected = False
                self._progress.notify_all()

    def _discard_model(self, reason: str) -> None:
        log.warning("Loading the model again, because %s", reason)
        self._state = self.snapshot = None

    def _should_wait_for(self, offset: int) -> bool:
        """Whether the loop is connected and has yet to reach this offset."""
        state = self._state
        return self._is_connected and state is not None and state.offset < offset

    def _follow(self, state: ReadState, admin: Admin, cursor: Cursor, heartbeat: Heartbeat) -> None:
        cursor.seek({0: state.offset})
        self._check_topic(state, admin)
        while heartbeat.beat(None if self.snapshot else LOADING):
            if state.offset >= state.end:
                state.complete_at = state.checked_at
            if self._is_snapshot_due(state) and self._admission.admits(state.model_log, admin):
                began = time.monotonic()
                self._take_snapshot(state)
                work = time.monotonic() - began
                heartbeat.sleep(min(work * PAUSE_PER_SECOND_OF_WORK, MAX_PAUSE_SECONDS))
            self._read(state, cursor)
            if time.time() - state.checked_at > CHECK_SECONDS:
                self._check_topic(state, admin)

    def _check_topic(self, state: ReadState, admin: Admin) -> None:
        """Ask the broker for the topic's id and end. Raises if it was deleted or truncated.

        A poll cannot tell a quiet topic from a deleted one, or from a broker that is down.
        """
        began = time.time()
        topic = topics.model_topic(admin, self._cluster)
        (end,) = admin.ends(topic).values()
        state.topic.check_id(topic.id)
        if end < state.offset:
            raise StaleReadError(f"topic {topic.name} was deleted or cut short")
        state.topic, state.end, state.checked_at = topic, end, began
        self._metrics.set_lag(topic.name, end - state.offset)

    def _read(self, state: ReadState, cursor: Cursor) -> None:
        for records in cursor.poll():
            if state.may_have_missed_tombstones:
                raise StaleReadError("it fell behind for longer than deletions are kept")
            if records.offsets[0] < state.offset:
                raise StaleReadError(f"topic {records.topic} was deleted or cut short")
            with self._progress:
                changes = state.model_log.read(records)
                state.offset = cursor.positions[0]
            if state.store is not None:
                state.unapplied += changes
        with self._progress:
            state.offset = cursor.positions[0]
            self._progress.notify_all()

    def _is_snapshot_due(self, state: ReadState) -> bool:
        if state.store is None:
            return state.offset >= state.end
        return self.snapshot is None or self.snapshot.position != state.model_log.position

    def _take_snapshot(self, state: ReadState) -> None:
        """Bring the model up to the last checkpoint."""
        previous, position = self.snapshot, state.model_log.position
        if state.store is None:
            state.store = LessonStore()
            state.unapplied = list(state.model_log.entries.items())
        store = state.store
        changed = store.apply(state.unapplied)
        state.unapplied = []
        scorer = previous.scorer if previous and not changed else store.model.scorer()
        published = state.model_log.threshold
        thresholds = self._threshold_settings.thresholds(published.spam_threshold)
        # Rules and the threshold can change while no count does, so they are always taken anew.
        self.snapshot = Snapshot(scorer, store.rules, thresholds, position)
        is_fixed = self._threshold_settings.spam_threshold is not None
        self._metrics.set_threshold(
            thresholds.spam, None if is_fixed else published.max_good_blocked
        )
        self._metrics.held_reports.set(state.model_log.held_reports)
        self._metrics.set_model(position, store.lessons, trained=scorer.trained)
        if previous is None or previous.scorer.trained != scorer.trained:
            _log_model_state(store, trained=scorer.trained)


def _log_model_state(store: LessonStore, *, trained: bool) -> None:
    counts = store.lessons["spam"], store.lessons["ham"]
    if trained:
        log.info("Scoring with a model of %d spam and %d ham lessons", *counts)
    else:
        log.warning(
            "Every verdict is unsure, because the model has too little of spam or of ham "
            "(%d spam and %d ham lessons). Send reports, or run spamweir train FILE --publish",
            *counts,
        )
