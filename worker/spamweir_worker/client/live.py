"""The live model, as a command reads it from the model topic."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from spamweir.errors import UserError
from spamweir.store.lessons import Entry, Origin, Vote, lessons_in
from spamweir_worker.config.settings import Cluster
from spamweir_worker.follow.model_log import ModelLog
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.kafka.failures import as_user_errors


class StoredReport(NamedTuple):
    """What identifies a vote, whatever becomes of its weight."""

    key: bytes
    origin: Origin
    reporter: str | None
    time: int


def read_model(cluster: Cluster) -> ModelLog:
    """The live model as it is now. It needs no worker to be running."""
    if (log := find_model(cluster)) is None:
        raise UserError(
            f"There is no live model: topic {cluster.model_topic} does not exist. "
            "Start spamweir run first, or check --group."
        )
    return log


@as_user_errors()
def find_model(cluster: Cluster) -> ModelLog | None:
    """As `read_model`, but None if the model topic does not exist."""
    with Admin(cluster) as admin:
        if (topic := admin.find(cluster.model_topic)) is None:
            return None
        (end,) = admin.ends(topics.checked_model_topic(topic)).values()
    log = ModelLog()
    with Cursor(cluster, topic.name) as cursor:
        for records in cursor.between(0, 0, end):
            log.read(records)
    return log


def stored_reports(
    entries: Mapping[bytes, Entry], is_chosen: Callable[[Vote], bool] = lambda vote: True
) -> set[StoredReport]:
    return {
        StoredReport(key, vote.origin, vote.reporter, vote.time)
        for key, lesson in lessons_in(entries).items()
        for vote in filter(is_chosen, lesson.votes)
    }
