"""Unreadable records, passed on as they came with the reason and their origin as headers."""

import logging
import time
from dataclasses import replace

import numpy as np

from spamweir_worker.formats.reasons import Reason, Refusals
from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.codec.headers import Headers
from spamweir_worker.kafka.codec.packing import LONE_RECORD_OVERHEAD
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.spans import Ints, Mask, Spans
from spamweir_worker.kafka.topic_limits import conform_to_topic, within_size_limit

log = logging.getLogger(__name__)

OWN_HEADERS = "spamweir-"
"""Headers that start with this are dropped from the input, so that none can be forged."""
QUIET_SECONDS = 300


class DeadLetters:
    """Builds the records for the dead-letter topic. The caller writes them."""

    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self._last_seen: dict[Reason, float] = {}

    def make(self, records: Records, refusals: Refusals) -> Records:
        """One dead letter for each refused row, cut if the topic would not take it whole."""
        rows = np.array(sorted(refusals))
        refused = conform_to_topic(self.topic, records[rows])
        reasons = [refusals[row] for row in rows.tolist()]
        self._log(refused, reasons)

        origin = Headers.repeated({"spamweir-topic": records.topic}, len(rows))
        origin += Headers.column("spamweir-partition", refused.partitions.tolist())
        origin += Headers.column("spamweir-offset", refused.offsets.tolist())
        origin += Headers.column("spamweir-reason", reasons)
        refused = replace(refused, headers=refused.headers.without(OWN_HEADERS))
        letters = replace(refused, headers=refused.headers + origin)
        fits = within_size_limit(self.topic, letters)
        return letters if fits.all() else self._cut(refused, origin, ~fits)

    def _cut(self, refused: Records, origin: Headers, oversize: Mask) -> Records:
        """Truncate the oversize records to fit the topic, and note their size in a header."""
        origin += Headers.column("spamweir-cut", refused.sizes.tolist()).only(oversize)
        room = self.topic.max_batch_bytes - LONE_RECORD_OVERHEAD - origin.encoded.lengths
        room = np.where(oversize, np.maximum(room, 0), refused.sizes)
        headers = refused.headers.only(~oversize | (refused.headers.encoded.lengths <= room // 4))
        keys = _shortened(refused.keys, np.where(oversize, room // 4, room))
        room -= headers.encoded.lengths + keys.sizes
        values = _shortened(refused.values, room)
        return replace(refused, keys=keys, values=values, headers=headers + origin)

    def _log(self, refused: Records, reasons: list[Reason]) -> None:
        """Warn once for each reason, and again only after `QUIET_SECONDS` without it."""
        now = time.monotonic()
        for reason in set(reasons):
            if now - self._last_seen.get(reason, -QUIET_SECONDS) >= QUIET_SECONDS:
                row = reasons.index(reason)
                log.warning(
                    "Sending unreadable records (%s) to %s, from %s partition %d offset %d on",
                    *(reason, self.topic.name, refused.topic),
                    *(refused.partitions[row], refused.offsets[row]),
                )
            self._last_seen[reason] = now


def _shortened(spans: Spans, limits: Ints) -> Spans:
    return replace(spans, lengths=np.minimum(spans.lengths, limits))
