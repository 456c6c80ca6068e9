"""The verdicts of a running deployment, as they come."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster, Input
from spamweir_worker.formats.registry import decoder_for
from spamweir_worker.formats.schemas import Verdict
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


class MessageReader:
    """Looks up the messages that verdicts are about."""

    @as_user_errors()
    def __init__(self, cluster: Cluster, settings: Input) -> None:
        with Admin(cluster) as admin:
            if admin.find(cluster.input_topic) is None:
                raise UserError(f"Topic {cluster.input_topic} does not exist. Check --input-topic.")
        self._decoder = decoder_for(settings)
        self._cursor = Cursor(cluster, cluster.input_topic)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cursor.__exit__()

    @as_user_errors()
    def texts(self, verdicts: Iterable[Verdict]) -> dict[tuple[int, int], str]:
        """By partition and offset, without those that are gone or unreadable."""
        wanted: dict[int, list[int]] = defaultdict(list)
        for verdict in verdicts:
            wanted[verdict.partition].append(verdict.offset)
        texts = {}
        for partition, offsets in wanted.items():
            for batch in self._cursor.between(partition, min(offsets), max(offsets) + 1):
                records = batch[np.isin(batch.offsets, offsets)]
                decoded = self._decoder.decode_messages(records)
                read = np.delete(records.offsets, list(decoded.refusals)).tolist()
                for offset, text in zip(read, decoded.messages.texts, strict=True):
                    texts[partition, offset] = text
        return texts
