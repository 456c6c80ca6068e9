"""The verdicts of a running deployment, as they come."""

import time
from collections.abc import Iterator

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.kafka.failures import as_user_errors

PROBE_SECONDS = 2


def tail_verdicts(cluster: Cluster, look_back: int | None) -> Iterator[Records]:
    """Starts `look_back` offsets before each partition's end, or else at its start.

    It ends only by raising, when the cluster or the topic has gone.
    """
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
            probe_at = time.monotonic() + PROBE_SECONDS
            while time.monotonic() < probe_at:
                yield from cursor.poll()
            # To a poll, a broker that is down and a deleted topic both look like a quiet one.
            admin.check_not_deleted(topic)
