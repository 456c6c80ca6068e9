"""The operator's side of a running deployment: reading its model, and telling it things."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal

import msgspec

from trainer.errors import UserError
from trainer.lessons import Entry, Lesson, encode_entry, storable_text
from trainer.reports import Label
from trainer.training import training_order
from worker import schemas, topics
from worker.control import Command, Part, Restore, Teach, encode_command, in_chunks
from worker.kafka.cursor import Cursor
from worker.kafka.failures import as_user_errors
from worker.kafka.records import Records
from worker.kafka.topics import Admin
from worker.kafka.writer import Writer
from worker.model_log import ModelLog
from worker.settings import Cluster

PATIENCE_SECONDS = 60
"""Longer than the election of a learner takes."""
FOLLOWING_SECONDS = 1
"""Replicas apply what the learner has committed within about this long."""


@as_user_errors()
def read_model(cluster: Cluster) -> ModelLog:
    """The live model as it is now. It needs no worker to be running."""
    with Admin(cluster) as admin:
        topic = admin.find(cluster.model_topic)
        if topic is None:
            raise UserError(
                f"There is no live model: topic {cluster.model_topic} does not exist. "
                "Start spamweir run first, or check --group."
            )
        (end,) = admin.ends(topics.checked_model_topic(topic)).values()
    log = ModelLog()
    with Cursor(cluster, topic.name) as cursor:
        for records in cursor.between(0, 0, end):
            log.read(records)
    return log


def standing_reports(entries: Mapping[bytes, Entry]) -> set[tuple[bytes, str | None, int]]:
    """The lesson, reporter and time of each vote, to tell what a command has removed."""
    return {
        (key, vote.reporter, vote.time)
        for key, entry in entries.items()
        if isinstance(entry, Lesson)
        for vote in entry.votes
    }


def follow_verdicts(cluster: Cluster, look_back: int | None) -> Iterator[Records]:
    """Committed verdicts as they come, from this many offsets ago in each partition, or all."""
    with as_user_errors(), Admin(cluster) as admin, Cursor(cluster, cluster.output_topic) as cursor:
        topic = admin.find(cluster.output_topic)
        if topic is None:
            raise UserError(
                f"Topic {cluster.output_topic} does not exist. "
                "Start spamweir run first, or check --output-topic."
            )
        cursor.seek(
            {
                key.partition: 0 if look_back is None else max(end - look_back, 0)
                for key, end in admin.ends(topic).items()
            }
        )
        while True:
            yield from cursor.poll()


@as_user_errors()
def send_user_report(
    cluster: Cluster, text: str, label: Literal["spam", "ham", "retract"], reporter: str
) -> None:
    value = msgspec.json.encode(schemas.Report(storable_text(text), label, storable_text(reporter)))
    with Admin(cluster) as admin, Writer(cluster) as writer:
        writer.write(topics.feedback_topic(admin, cluster), Records.of([value]))
        writer.commit()


@as_user_errors()
def send_commands(cluster: Cluster, commands: Iterable[Command]) -> list[int]:
    """Returns the offset after each command."""
    ends = []
    with Admin(cluster) as admin, Writer(cluster) as writer:
        topic = topics.control_topic(admin, cluster)
        for command in commands:
            writer.write(topic, Records.of([encode_command(command)]))
            ends.append(writer.commit()[topic.name])
    return ends


@as_user_errors()
def await_learner(
    cluster: Cluster, ends: Sequence[int], on_done: Callable[[int], object] = lambda index: None
) -> None:
    """Block until the commands that end at these offsets are in every replica's model."""
    with Admin(cluster) as admin:
        reached = 0
        for index, end in enumerate(ends):
            deadline = time.monotonic() + PATIENCE_SECONDS
            while reached < end:
                if time.monotonic() > deadline:
                    raise UserError(
                        f"No worker of group {cluster.group} has taken this up in "
                        f"{PATIENCE_SECONDS} seconds. It is kept in topic {cluster.control_topic}, "
                        "and takes effect once spamweir run is running."
                    )
                time.sleep(0.05)
                committed = admin.committed(cluster.learner_group, cluster.control_topic)
                reached = max((each.offset for each in committed.values()), default=0)
            on_done(index)
    time.sleep(FOLLOWING_SECONDS)


def publish_labels(
    cluster: Cluster,
    texts: Sequence[str],
    is_spam: Sequence[bool],
    progress: Callable[[int], object] = lambda rows: None,
) -> int:
    """Teach rows as the operator's, and wait until they are learned. Returns how many were sent."""
    rows: list[tuple[str, Label]] = [
        (storable_text(texts[row]), "spam" if is_spam[row] else "ham")
        for row in training_order(texts)
    ]
    chunks = list(in_chunks(rows, lambda row: len(row[0].encode())))
    ends = send_commands(cluster, (Teach(list(chunk), seed=True) for chunk in chunks))
    await_learner(cluster, ends, lambda index: progress(len(chunks[index])))
    return len(rows)


def restore_model(cluster: Cluster, entries: Mapping[bytes, Entry]) -> None:
    """Replace the live model in one step, and wait until that is done."""
    name = uuid.uuid4().hex
    encoded = ((key, encode_entry(entry)) for key, entry in entries.items())
    parts = (Part(name, chunk) for chunk in in_chunks(encoded, lambda item: len(item[1])))
    ends = send_commands(cluster, parts)
    restore = Restore(name, start=ends[0] - 1 if ends else 0, size=len(entries))
    await_learner(cluster, send_commands(cluster, [restore]))
