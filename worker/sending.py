"""Sending reports and commands to a deployment, and waiting until its learner has taken them."""

import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec

from trainer.errors import UserError
from trainer.lessons import Entry, encode_entry, storable_text
from trainer.reports import ReportLabel
from trainer.training import training_order
from worker import schemas, topics
from worker.control import Command, Part, Restore, Teach, encode_command, in_chunks
from worker.kafka.admin import Admin
from worker.kafka.failures import as_user_errors
from worker.kafka.records import Records
from worker.kafka.writer import Writer
from worker.settings import Cluster

PATIENCE_SECONDS = 60
"""Longer than the election of a learner takes."""
FOLLOWING_SECONDS = 1
"""Replicas apply what the learner has committed within about this long."""


@as_user_errors()
def send_user_report(cluster: Cluster, text: str, label: ReportLabel, reporter: str) -> None:
    value = msgspec.json.encode(schemas.Report(text, label, reporter))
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
    rows: list[tuple[str, ReportLabel]] = [
        (storable_text(texts[row]), "spam" if is_spam[row] else "ham")
        for row in training_order(texts)
    ]
    chunks = list(in_chunks(rows, lambda row: len(row[0].encode())))
    ends = send_commands(cluster, (Teach(chunk, seed=True) for chunk in chunks))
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
