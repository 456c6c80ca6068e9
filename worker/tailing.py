"""The verdicts of a running deployment, as they come."""

from collections.abc import Iterator

from trainer.errors import UserError
from worker.kafka.admin import Admin
from worker.kafka.cursor import Cursor
from worker.kafka.failures import as_user_errors
from worker.kafka.records import Records
from worker.settings import Cluster


def tail_verdicts(cluster: Cluster, look_back: int | None) -> Iterator[Records]:
    """Never ends. Starts `look_back` offsets before each partition's end, or else at its start."""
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
