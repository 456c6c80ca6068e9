"""How far the follow loop has read the model topic, and whether what it read is still valid."""

import time
from dataclasses import dataclass, field

from kafka.errors import KafkaError

from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Change
from spamweir_worker.follow.model_log import ModelLog
from spamweir_worker.kafka.admin import Topic

CHECK_SECONDS = 2
MIN_TOMBSTONE_SECONDS = 3 * CHECK_SECONDS
"""A floor on `delete.retention.ms`. Below it, even a replica that keeps up would keep reloading."""


class StaleReadError(KafkaError):
    """What was read of the model topic is incomplete or out of date, and must be read again."""


@dataclass
class ReadState:
    """One pass over the model topic. It outlasts a reconnection, but not the topic's deletion."""

    topic: Topic
    model_log: ModelLog = field(default_factory=ModelLog)
    offset: int = 0
    end: int = 0
    checked_at: float = 0.0
    """When the topic was seen to end at `end`."""
    complete_at: float = field(default_factory=time.time)
    """Everything that was written before this time, and still matters, has been read."""
    store: LessonStore | None = None
    """None until the loop first reaches the end of the topic."""
    unapplied: list[Change] = field(default_factory=list)

    @property
    def may_have_missed_tombstones(self) -> bool:
        kept = int(self.topic.config["delete.retention.ms"]) / 1000
        return time.time() - self.complete_at > max(kept, MIN_TOMBSTONE_SECONDS)
