"""Choosing one learner with Kafka's group protocol, and fencing the one before it."""

import time
from dataclasses import dataclass
from typing import Any

from kafka import TopicPartition
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.errors import KafkaError, KafkaTimeoutError
from kafka.protocol.consumer.metadata import (
    ConsumerProtocolAssignment,
    ConsumerProtocolSubscription,
)

from trainer.lessons import Entry
from worker.following import Follower, Reading
from worker.health import Pulse
from worker.kafka.group import GroupReader
from worker.kafka.writer import Writer
from worker.model_log import BARRIER, marker_record

BARRIER_SECONDS = 60


class DeposedError(KafkaError):
    """Another learner has written a barrier, or the model topic is no longer the same."""


class AllToOne(RangePartitionAssignor):
    """Gives every partition to one member: the one that has them, if it is still there."""

    name = "spamweir-learner"

    def __init__(self) -> None:
        self._is_learner = False

    def metadata(self, topics: set[str]) -> Any:
        return ConsumerProtocolSubscription(self.version, list(topics), bytes([self._is_learner]))

    def assign(self, cluster: Any, members: list[Any]) -> dict[str, Any]:
        chosen = max(members, key=lambda member: (member.metadata.user_data, member.member_id))
        nothing = ConsumerProtocolAssignment(self.version, [], b"")
        idle = {member.member_id: nothing for member in members}
        return idle | dict(super().assign(cluster, [chosen]))

    def on_assignment(self, assignment: Any, generation: int) -> None:
        self._is_learner = bool(assignment.partitions())


@dataclass(frozen=True)
class Mandate:
    """The right to write the model topic, and the state to start from."""

    epoch: int
    reading: Reading
    entries: dict[bytes, Entry]
    inherits_changes: bool
    """The last learner crashed before its checkpoint."""


def take_over(
    reader: GroupReader, writer: Writer, follower: Follower, control: TopicPartition, pulse: Pulse
) -> Mandate:
    """Write a barrier with a higher epoch, and read up to it. Raises if another came first."""
    with follower.reading() as reading:
        if reading is None:
            raise DeposedError("the model is loading")
        epoch = reading.log.epoch + 1
    # Confirmed after the epoch is chosen: a replica that freezes now can at most tie with its
    # successor, and of two barriers with one epoch only the first counts.
    reader.confirm_membership(control)
    writer.write(reading.topic, marker_record(BARRIER, epoch))
    after_barrier = writer.commit()[reading.topic.name]

    deadline = time.monotonic() + BARRIER_SECONDS
    while pulse.rest(0.01):
        with follower.reading() as current:
            if current is not reading:
                break
            if reading.offset >= after_barrier:
                log = reading.log
                if (log.epoch, log.epoch_start) != (epoch, after_barrier - 1):
                    break
                return Mandate(epoch, reading, log.latest(), bool(log.pending))
        if time.monotonic() > deadline:
            raise KafkaTimeoutError("the model topic has not shown this learner's barrier")
    raise DeposedError("the model topic changed hands during the takeover")
