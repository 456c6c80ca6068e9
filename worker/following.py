"""The follow loop: keeps this replica's model equal to the model topic."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from trainer.ledger import Ledger
from trainer.lessons import Change
from trainer.model import Scorer
from worker import topics
from worker.health import Pulse
from worker.kafka.cursor import Cursor
from worker.kafka.topics import Admin, Topic
from worker.metrics import Metrics
from worker.model_log import ModelLog
from worker.settings import Cluster

log = logging.getLogger(__name__)

CHECK_SECONDS = 2
SHORTEST_MEMORY_SECONDS = 3 * CHECK_SECONDS
REST_FOR_EACH_SECOND_OF_WORK = 10
LONGEST_REST_SECONDS = 0.5
"""`partial_fit` costs the same for one lesson as for hundreds, so let them gather."""


@dataclass(frozen=True)
class Snapshot:
    scorer: Scorer
    position: int


@dataclass
class Reading:
    """One pass over one incarnation of the model topic."""

    topic: Topic
    log: ModelLog = field(default_factory=ModelLog)
    offset: int = 0
    complete_at: float = field(default_factory=time.time)
    """Everything that was written before this time, and still matters, has been read."""
    ledger: Ledger | None = None
    """None until the reading first reaches the end of the topic."""
    unapplied: list[Change] = field(default_factory=list)

    @property
    def may_have_missed_tombstones(self) -> bool:
        kept = int(self.topic.config["delete.retention.ms"]) / 1000
        return time.time() - self.complete_at > max(kept, SHORTEST_MEMORY_SECONDS)


class Follower:
    def __init__(self, cluster: Cluster, metrics: Metrics) -> None:
        self._cluster = cluster
        self._metrics = metrics
        self._reading: Reading | None = None
        self._lock = threading.Lock()
        self.snapshot: Snapshot | None = None
        """The model to score with, or None until it has caught up."""

    @contextmanager
    def reading(self) -> Iterator[Reading | None]:
        """What has been read, held still for another thread."""
        with self._lock:
            yield self._reading

    def run(self, pulse: Pulse) -> None:
        """Returns early, to be run again, when what was read cannot be built on."""
        cluster = self._cluster
        with Admin(cluster) as admin, Cursor(cluster, cluster.model_topic) as cursor:
            reading = self._reading = self._reading or Reading(topics.model_topic(admin, cluster))
            cursor.seek({0: reading.offset})
            while pulse.beat(None if self.snapshot else "the model is loading"):
                if problem := self._follow(reading, admin, cursor, pulse):
                    log.warning("Loading the model again, because %s", problem)
                    self._reading = self.snapshot = None
                    return

    def _follow(self, reading: Reading, admin: Admin, cursor: Cursor, pulse: Pulse) -> str | None:
        """Read up to the present end and for a little longer. Returns why it cannot, if so."""
        began = time.time()
        topic = topics.model_topic(admin, self._cluster)
        (end,) = admin.ends(topic).values()
        if topic.id != reading.topic.id or end < reading.offset:
            return f"topic {topic.name} was deleted or cut short"
        reading.topic = topic
        self._metrics.set_lag(topic.name, end - reading.offset)

        while pulse.beat(None if self.snapshot else "the model is loading"):
            if reading.offset >= end:
                reading.complete_at = began
                if reading.ledger is None:
                    reading.ledger = Ledger()
                    self._apply(reading.ledger, reading.log.entries.items(), reading.log.position)
                if time.time() - began > CHECK_SECONDS:
                    break
            elif time.time() - began > 5 * CHECK_SECONDS:
                break  # Asking the broker again shows whether it is still there.
            for records in cursor.poll():
                if reading.may_have_missed_tombstones:
                    return "it fell behind for longer than deletions are kept"
                if records.offsets[0] < reading.offset:
                    return f"topic {topic.name} was deleted or cut short"
                with self._lock:
                    changes = reading.log.read(records)
                    reading.offset = cursor.positions[0]
                if reading.ledger:
                    reading.unapplied += changes
            reading.offset = cursor.positions[0]
            if reading.ledger and self.snapshot and self.snapshot.position != reading.log.position:
                changes, reading.unapplied = reading.unapplied, []
                pulse.rest(self._apply(reading.ledger, changes, reading.log.position))
        return None

    def _apply(self, ledger: Ledger, changes: Iterable[Change], position: int) -> float:
        """Returns how long to rest."""
        began, previous = time.monotonic(), self.snapshot
        changed = ledger.apply(changes)
        scorer = previous.scorer if previous and not changed else ledger.model.scorer()
        self.snapshot = Snapshot(scorer, position)
        self._metrics.set_model(position, ledger.lessons, trained=scorer.trained)
        if previous is None or previous.scorer.trained != scorer.trained:
            _announce(ledger, trained=scorer.trained)
        return min((time.monotonic() - began) * REST_FOR_EACH_SECOND_OF_WORK, LONGEST_REST_SECONDS)


def _announce(ledger: Ledger, *, trained: bool) -> None:
    counts = ledger.lessons["spam"], ledger.lessons["ham"]
    if trained:
        log.info("Scoring with a model of %d spam and %d ham lessons", *counts)
    else:
        log.warning(
            "Every verdict is unsure, because the model has too little of spam or of ham "
            "(%d spam and %d ham lessons). Send reports, or run spamweir train FILE --publish",
            *counts,
        )
