"""The live model, as a command reads it from the model topic."""

from collections.abc import Mapping

from spamweir.errors import UserError
from spamweir.store.lessons import Entry, Lesson, Origin
from spamweir_worker.config.settings import Cluster
from spamweir_worker.follow.model_log import ModelLog
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.kafka.failures import as_user_errors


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


def stored_reports(entries: Mapping[bytes, Entry]) -> set[tuple[bytes, Origin, str | None, int]]:
    """What identifies each vote, to tell what a command has removed."""
    return {
        (key, vote.origin, vote.reporter, vote.time)
        for key, entry in entries.items()
        if isinstance(entry, Lesson)
        for vote in entry.votes
    }
