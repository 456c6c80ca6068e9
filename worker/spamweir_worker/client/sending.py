"""Sending reports and commands to a deployment, and waiting until its learner has taken them."""

import time
from collections.abc import Callable, Iterable, Sequence

import msgspec

from spamweir.errors import UserError
from spamweir.messages import Messages
from spamweir.reports import ReportLabel
from spamweir.store.lessons import storable
from spamweir.training import training_order
from spamweir_worker.config.settings import Cluster
from spamweir_worker.control import Command, RestoreChunk, Teach, encode_command, in_chunks
from spamweir_worker.formats import schemas
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.codec.packing import LONE_RECORD_OVERHEAD
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.unpacking import MAX_RECORD_BYTES
from spamweir_worker.kafka.failures import as_user_errors, explaining_denial
from spamweir_worker.kafka.topic_limits import within_size_limit
from spamweir_worker.kafka.writer import Writer

LEARNER_TIMEOUT_SECONDS = 60
"""How long to wait for the learner to commit a command. It is longer than an election."""
REPLICA_DELAY_SECONDS = 1
"""Replicas apply what the learner has committed within about this long."""


@as_user_errors()
def send_user_report(cluster: Cluster, text: str, label: ReportLabel, reporter: str) -> None:
    value = msgspec.json.encode(schemas.Report(text, label, reporter))
    with Admin(cluster) as admin, Writer(cluster) as writer:
        _send(writer, topics.feedback_topic(admin, cluster), value, "A report")


@as_user_errors()
def send_commands(cluster: Cluster, commands: Iterable[Command]) -> list[int]:
    """Returns the offset after each command."""
    with Admin(cluster) as admin, Writer(cluster) as writer:
        topic = topics.control_topic(admin, cluster)
        return [_send(writer, topic, encode_command(each), _describe(each)) for each in commands]


@as_user_errors()
def await_learner(
    cluster: Cluster, ends: Sequence[int], on_done: Callable[[int], object] = lambda index: None
) -> None:
    """Block until the commands that end at these offsets are in every replica's model."""
    with Admin(cluster) as admin:
        reached = 0
        for index, end in enumerate(ends):
            deadline = time.monotonic() + LEARNER_TIMEOUT_SECONDS
            while reached < end:
                if time.monotonic() > deadline:
                    raise UserError(
                        f"No worker of group {cluster.group} has taken this up in "
                        f"{LEARNER_TIMEOUT_SECONDS} seconds. It is kept in topic "
                        f"{cluster.control_topic}, and takes effect once spamweir run is running."
                    )
                time.sleep(0.05)
                committed = admin.committed(cluster.learner_group, cluster.control_topic)
                reached = max((each.offset for each in committed.values()), default=0)
            on_done(index)
    time.sleep(REPLICA_DELAY_SECONDS)


def publish_labels(
    cluster: Cluster,
    messages: Messages,
    is_spam: Sequence[bool],
    progress: Callable[[int], object] = lambda rows: None,
) -> int:
    """Teach rows as the operator's, and wait until they are learned. Returns how many were sent."""
    rows: list[tuple[str, ReportLabel]] = [
        (storable(messages[row]).text, "spam" if is_spam[row] else "ham")
        for row in training_order(messages)
    ]
    chunks = list(in_chunks(rows, lambda row: len(row[0].encode())))
    ends = send_commands(cluster, (Teach(chunk, seed=True) for chunk in chunks))
    await_learner(cluster, ends, lambda index: progress(len(chunks[index])))
    return len(rows)


@as_user_errors()
def has_workers(cluster: Cluster) -> bool:
    with Admin(cluster) as admin:
        return bool(admin.members(cluster.learner_group))


@as_user_errors()
def earliest_command(cluster: Cluster) -> int:
    with Admin(cluster) as admin:
        (start,) = admin.starts(topics.control_topic(admin, cluster)).values()
    return start


@as_user_errors()
def delete_commands(cluster: Cluster, before: int) -> None:
    """Delete the commands below an offset that the learner has reached: Kafka cannot delete one."""
    with Admin(cluster) as admin, explaining_denial("Delete", "Topic", cluster.control_topic):
        partitions = topics.control_topic(admin, cluster).partitions
        admin.client.delete_records(dict.fromkeys(partitions, before))


def _describe(command: Command) -> str:
    match command:
        case Teach(seed=False):
            return "A report"
        case Teach():
            return "A chunk of training rows"
        case RestoreChunk():
            return "A chunk of the model"
    return "A command"


def _send(writer: Writer, topic: Topic, value: bytes, description: str) -> int:
    """Send one record, and return the offset after it. Raises UserError if it is too large."""
    record = Records.of([value])
    if (
        len(value) + LONE_RECORD_OVERHEAD > MAX_RECORD_BYTES
        or not within_size_limit(topic, record).all()
    ):
        raise UserError(
            f"{description} of {len(value):,} bytes is too large for topic {topic.name}."
        )
    writer.write(topic, record)
    return writer.commit()[topic.name]
