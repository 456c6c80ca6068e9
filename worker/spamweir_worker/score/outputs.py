"""What to publish for a slice of the input: for each record, one verdict or one dead letter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamweir.model.explaining import top_reasons
from spamweir.model.scoring import Floats
from spamweir.model.verdicts import VERDICTS
from spamweir_worker.follow.loop import Snapshot
from spamweir_worker.formats.dead_letters import OWN_HEADERS, DeadLetters
from spamweir_worker.formats.decoder import DecodedMessages
from spamweir_worker.formats.reasons import Refusals
from spamweir_worker.formats.schemas import SCORE_DIGITS, Verdict
from spamweir_worker.kafka.admin import Topic
from spamweir_worker.kafka.codec.headers import Headers
from spamweir_worker.kafka.codec.records import Records, now_ms
from spamweir_worker.kafka.codec.spans import Ints, Mask, Spans
from spamweir_worker.kafka.topic_limits import (
    conform_to_topic,
    refresh_old_timestamps,
    were_refused,
    within_size_limit,
)

HAM, UNSURE = VERDICTS.index("ham"), VERDICTS.index("unsure")
VERDICT_NAMES = np.array(VERDICTS, dtype=object)

_ENCODER = msgspec.json.Encoder()
_VERDICT_HEADERS = Headers.column("spamweir-verdict", VERDICTS)
_SCORE_HEADERS = Headers.column(
    "spamweir-score", [step / 10**SCORE_DIGITS for step in range(10**SCORE_DIGITS + 1)]
)

Write = tuple[Topic, Records]


@dataclass(frozen=True)
class SliceOutput:
    """The records to write, and what to count once they are committed."""

    writes: list[Write]
    verdicts: NDArray[np.uint8]
    scores: Floats
    timestamps: Ints
    refusals: Refusals


@dataclass(frozen=True)
class OutputBuilder:
    """Turns scored records into verdicts, forwarded copies and dead letters. It does no I/O."""

    verdict_topic: Topic
    forward_topics: Sequence[Topic | None]
    """One for each of `VERDICTS`."""
    dead_letters: DeadLetters
    explain: bool

    @property
    def topics(self) -> list[Topic]:
        return [self.verdict_topic, self.dead_letters.topic, *filter(None, self.forward_topics)]

    def build(
        self, records: Records, decoded: DecodedMessages, model: Snapshot, exact_scores: Floats
    ) -> SliceOutput:
        """The writes for one slice. `exact_scores` has one for each readable record, in order."""
        records = replace(records, headers=records.headers.without(OWN_HEADERS))
        refusals = dict(decoded.refusals)
        readable = _all_but(refusals, len(records))
        scored = records[readable] if refusals else records

        verdicts, rules = model.rules.decide(decoded.messages, exact_scores, model.thresholds)
        scores = exact_scores.round(SCORE_DIGITS)
        published = self._verdict_records(scored, decoded, model, verdicts, rules, scores)
        unwritable = _unwritable(self.verdict_topic, published, np.flatnonzero(readable))

        writes: list[Write] = []
        if any(self.forward_topics) and not records.unread:
            routes = np.full(len(records), UNSURE, np.uint8)
            routes[readable] = verdicts
            forwarded = _with_verdict_headers(records, routes, readable, scores)
            writes, not_forwarded = self._forward(forwarded, routes)
            unwritable |= not_forwarded
        if unwritable:
            refusals = unwritable | refusals
            kept = _all_but(unwritable, len(records))[readable]
            published, scored = published[kept], scored[kept]
            verdicts, scores = verdicts[kept], scores[kept]
        writes.append((self.verdict_topic, published))
        if refusals:
            writes.append((self.dead_letters.topic, self.dead_letters.make(records, refusals)))
        return SliceOutput(writes, verdicts, scores, scored.timestamps, refusals)

    def _verdict_records(
        self,
        scored: Records,
        decoded: DecodedMessages,
        model: Snapshot,
        verdicts: NDArray[np.uint8],
        rules: Mapping[int, str],
        scores: Floats,
    ) -> Records:
        values = list(
            map(
                Verdict,
                decoded.ids,
                VERDICT_NAMES[verdicts].tolist(),
                scores.tolist(),
                repeat(model.position),
                scored.partitions.tolist(),
                scored.offsets.tolist(),
            )
        )
        for row, rule in rules.items():
            values[row].rule = rule
        if self.explain:
            rows = np.flatnonzero(verdicts != HAM).tolist()
            suspects = decoded.messages.take(rows)
            for row, reasons in zip(rows, top_reasons(model.scorer, suspects), strict=True):
                values[row].reasons = reasons
        encoded = Spans.of_lines(_ENCODER.encode_lines(values))
        stamped = replace(scored, values=encoded, timestamps=np.full(len(scored), now_ms()))
        return conform_to_topic(self.verdict_topic, stamped)

    def _forward(self, records: Records, routes: NDArray[np.uint8]) -> tuple[list[Write], Refusals]:
        """The writes to the forwarding topics, and the rows that their topic would not take."""
        writes: list[Write] = []
        unwritable: Refusals = {}
        # Verdicts that share a topic go in one write, which keeps their order.
        for topic in {topic.name: topic for topic in self.forward_topics if topic}.values():
            rows = np.flatnonzero(np.array([each is topic for each in self.forward_topics])[routes])
            # One already past the topic's retention would be deleted before anyone read it.
            copies = conform_to_topic(
                topic, refresh_old_timestamps(topic, records[rows], "retention.ms")
            )
            if left_out := _unwritable(topic, copies, rows):
                copies = copies[_all_but(left_out, len(records))[rows]]
                unwritable |= left_out
            writes.append((topic, copies))
        return writes, unwritable


def _unwritable(topic: Topic, outputs: Records, rows: Ints) -> Refusals:
    """The outputs that the topic would not take, by the input rows that they come from."""
    refused: Refusals = dict.fromkeys(rows[were_refused(topic, outputs)].tolist(), "refused")
    return refused | dict.fromkeys(rows[~within_size_limit(topic, outputs)].tolist(), "too_large")


def _all_but(refusals: Refusals, count: int) -> Mask:
    kept = np.ones(count, np.bool_)
    kept[list(refusals)] = False
    return kept


def _with_verdict_headers(
    records: Records, routes: NDArray[np.uint8], readable: Mask, scores: Floats
) -> Records:
    """Add verdict and score headers. An unreadable record is marked unsure, with no score."""
    steps = np.zeros(len(records), np.int64)
    steps[readable] = (scores * 10**SCORE_DIGITS).round()
    own = _VERDICT_HEADERS[routes.astype(np.int64)] + _SCORE_HEADERS[steps].only(readable)
    return replace(records, headers=records.headers + own)
