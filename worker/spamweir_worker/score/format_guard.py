"""Stops a new group that has the wrong `--format`, before its whole input becomes dead letters."""

import time
from collections import Counter

from spamweir.errors import UserError
from spamweir_worker.config.settings import Input
from spamweir_worker.formats.decoder import DecodedMessages
from spamweir_worker.formats.reasons import Reason
from spamweir_worker.kafka.codec.records import Records

MAX_UNREADABLE = 100
MAX_HOLD_SECONDS = 5
MAX_HELD_BYTES = 128 << 20

DecodedSlice = tuple[Records, DecodedMessages]


class FormatGuard:
    """Holds back unreadable records until a readable one shows that the settings are right.

    Held records are also released after `MAX_HOLD_SECONDS`, or once they exceed `MAX_HELD_BYTES`.
    """

    def __init__(self, settings: Input, *, passed: bool) -> None:
        self._settings = settings
        self._passed = passed
        self._reasons: Counter[Reason] = Counter()
        self._held: list[DecodedSlice] = []
        self._held_since = 0.0

    @property
    def is_holding(self) -> bool:
        """Whether records are held. Commit no offsets meanwhile, or those records would be lost."""
        return bool(self._held)

    def admit(self, records: Records, decoded: DecodedMessages) -> list[DecodedSlice]:
        """The slices that may be scored now. Raises UserError if the settings look wrong."""
        if not self._held:
            self._held_since = time.monotonic()
        self._held.append((records, decoded))
        self._passed = self._passed or bool(decoded.messages) or self._held_bytes() > MAX_HELD_BYTES
        if not self._passed:
            self._reasons.update(decoded.refusals.values())
            if self._reasons.total() >= MAX_UNREADABLE:
                raise UserError(self._diagnosis(records.topic))
        return self.release() if self._passed else []

    def release(self) -> list[DecodedSlice]:
        """The held slices, if the guard has passed or they have waited `MAX_HOLD_SECONDS`."""
        if not self._passed and time.monotonic() - self._held_since < MAX_HOLD_SECONDS:
            return []
        held, self._held = self._held, []
        return held

    def discard_held(self) -> None:
        """Called after a rebalance, because the held records will then be fetched again."""
        for _, decoded in self._held:
            self._reasons -= Counter(decoded.refusals.values())
        self._held = []

    def _held_bytes(self) -> int:
        return sum(len(records.values.buffer) for records, _ in self._held)

    def _diagnosis(self, topic: str) -> str:
        ((reason, _),) = self._reasons.most_common(1)
        fields = " ".join(self._settings.text_field)
        advice = {
            "not_json": "If they are plain text or mail, give --format text or --format email.",
            "wrong_type": f"Is each an object, with a string in --text-field ({fields}) and "
            f"nothing nested in --id-field ({self._settings.id_field})?",
            "null_value": "Is --input-topic right?",
        }.get(reason, f"Is their text a string in the field that --text-field names ({fields})?")
        return (
            f"The first {self._reasons.total()} records in topic {topic} are all unreadable "
            f"({reason}). {advice} To pass over them, give --start-from latest."
        )
