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
from spamweir_worker.kafka.failures import FatalError
from spamweir_worker.kafka.topic_limits import (
    conform_to_topic,
    safe_batch_bytes,
    were_refused,
    within_size_limit,
)

log = logging.getLogger(__name__)

OWN_HEADERS = "spamweir-"
"""Headers that start with this are dropped from the input, so that none can be forged."""
QUIET_SECONDS = 300
PART_HEADER_BYTES = 40
"""Room for `spamweir-part` with two numbers of ten digits."""


class DeadLetters:
    """Builds the records for the dead-letter topic. The caller writes them."""

    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self._last_seen: dict[Reason, float] = {}

    def make(self, records: Records, refusals: Refusals) -> Records:
        """One dead letter for each refused row, in parts if the topic would not take it whole.

        Raises FatalError if the topic has no room even for a part.
        """
        rows = np.array(sorted(refusals))
        refused = conform_to_topic(self.topic, records[rows])
        reasons = [refusals[row] for row in rows.tolist()]
        self._log(refused, reasons)

        origin = Headers.repeated({"spamweir-topic": records.topic}, len(rows))
        origin += Headers.column("spamweir-partition", refused.partitions.tolist())
        origin += Headers.column("spamweir-offset", refused.offsets.tolist())
        origin += Headers.column("spamweir-reason", reasons)
        if unread := records.unread:
            origin += Headers.column("spamweir-last-offset", [unread.last_offset])
            refused = replace(refused, values=Spans.of([unread.batch]))
        refused = replace(refused, headers=refused.headers.without(OWN_HEADERS))
        letters = replace(refused, headers=refused.headers + origin)
        fits = within_size_limit(self.topic, letters) & ~were_refused(self.topic, letters)
        return letters if fits.all() else self._cut(refused, origin, ~fits)

    def _cut(self, refused: Records, origin: Headers, oversize: Mask) -> Records:
        """Spread each oversize value over several records. Keys and headers get a share of each."""
        origin += Headers.column("spamweir-cut", refused.sizes.tolist()).only(oversize)
        room = safe_batch_bytes(self.topic) - LONE_RECORD_OVERHEAD - PART_HEADER_BYTES
        rooms = room - origin.encoded.lengths
        if (rooms[oversize] <= 0).any():
            raise FatalError(
                f"Topic {self.topic.name} has no room for a dead letter: "
                "raise its max.message.bytes"
            )
        headers = refused.headers.only(~oversize | (refused.headers.encoded.lengths <= rooms // 4))
        keys = _shortened(refused.keys, np.where(oversize, rooms // 4, refused.sizes))
        rooms = np.where(oversize, rooms - headers.encoded.lengths - keys.sizes, refused.sizes + 1)
        return _in_parts(replace(refused, keys=keys, headers=headers + origin), rooms, oversize)

    def _log(self, refused: Records, reasons: list[Reason]) -> None:
        """Warn once for each reason, and again only after `QUIET_SECONDS` without it."""
        now = time.monotonic()
        for reason in set(reasons):
            if now - self._last_seen.get(reason, -QUIET_SECONDS) >= QUIET_SECONDS:
                row = reasons.index(reason)
                log.warning(
                    "Sending dead letters (%s) to %s, from %s partition %d offset %d on",
                    *(reason, self.topic.name, refused.topic),
                    *(refused.partitions[row], refused.offsets[row]),
                )
            self._last_seen[reason] = now


def _in_parts(letters: Records, part_sizes: Ints, numbered: Mask) -> Records:
    """Repeat each letter once for each part of its value."""
    counts = np.maximum(-(-letters.values.sizes // part_sizes), 1)
    rows = np.repeat(np.arange(len(letters)), counts)
    indices = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    parts, passed = letters[rows], indices * part_sizes[rows]
    rest = Spans(parts.values.buffer, parts.values.starts + passed, parts.values.lengths - passed)
    numbers = [f"{index + 1}/{count}" for index, count in zip(indices, counts[rows], strict=True)]
    headers = parts.headers + Headers.column("spamweir-part", numbers).only(numbered[rows])
    return replace(parts, values=_shortened(rest, part_sizes[rows]), headers=headers)


def _shortened(spans: Spans, limits: Ints) -> Spans:
    return replace(spans, lengths=np.minimum(spans.lengths, limits))
