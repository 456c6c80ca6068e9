"""Choosing one learner with Kafka's group protocol, and fencing the one before it."""

from dataclasses import dataclass
from typing import Any

from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.errors import KafkaError
from kafka.protocol.consumer.metadata import (
    ConsumerProtocolAssignment,
    ConsumerProtocolSubscription,
)

from spamweir.store.lessons import Entry
from spamweir_worker.config.settings import Cluster
from spamweir_worker.follow.loop import Follower
from spamweir_worker.follow.model_log import BARRIER, marker_record
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.group import GroupReader
from spamweir_worker.kafka.writer import Writer


class FencedError(KafkaError):
    """Another replica has become the learner, so this one must stop writing the model topic."""


class SingleMemberAssignor(RangePartitionAssignor):
    """Gives every partition to one member: the one that has them, if it is still there."""

    name = "spamweir-learner"

    def __init__(self) -> None:
        self._is_learner = False

    def metadata(self, topics: set[str]) -> Any:
        user_data = bytes([self._is_learner])  # So the learner sorts last in `assign`.
        return ConsumerProtocolSubscription(self.version, list(topics), user_data)

    def assign(self, cluster: Any, members: list[Any]) -> dict[str, Any]:
        chosen = max(members, key=lambda member: (member.metadata.user_data, member.member_id))
        nothing = ConsumerProtocolAssignment(self.version, [], b"")
        idle = {member.member_id: nothing for member in members}
        return idle | dict(super().assign(cluster, [chosen]))

    def on_assignment(self, assignment: Any, generation: int) -> None:
        self._is_learner = bool(assignment.partitions())


@dataclass(frozen=True)
class Leadership:
    """A learner's epoch, which lets it write the model topic, and the entries it starts from."""

    epoch: int
    topic: Topic
    entries: dict[bytes, Entry]
    inherits_changes: bool
    """The last learner crashed before its checkpoint."""


def take_over(
    cluster: Cluster, admin: Admin, reader: GroupReader, writer: Writer, follower: Follower
) -> Leadership:
    """Write a barrier with a higher epoch, and read up to it. Raises if another came first."""
    topic = topics.model_topic(admin, cluster)
    (end,) = admin.ends(topic).values()
    with follower.locked_log(topic, end) as model_log:
        epoch = model_log.epoch + 1
    # Confirmed after the epoch is chosen: a replica that freezes now can at most tie with its
    # successor, and of two barriers with one epoch only the first counts.
    reader.confirm_membership(*topics.control_topic(admin, cluster).partitions)
    writer.write(topic, marker_record(BARRIER, epoch))
    after_barrier = writer.commit()[topic.name]
    with follower.locked_log(topic, after_barrier) as model_log:
        if (model_log.epoch, model_log.epoch_start) != (epoch, after_barrier - 1):
            raise FencedError("another replica became the learner first")
        return Leadership(epoch, topic, model_log.latest(), bool(model_log.pending))
