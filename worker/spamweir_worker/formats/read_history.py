"""Whether a group's input has been readable. It is kept as the metadata of the group's offsets.

So it outlives a restart, changes in one step with the offsets, and `status` can see it without
permission to read any message.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Self

import msgspec
from msgspec.structs import replace

from spamweir_worker.formats.reasons import Refusals
from spamweir_worker.kafka.codec.records import now_ms

SKIPPED_AHEAD = "spamweir: start"
"""The metadata of offsets that `--start-from latest` committed."""

LIKELY_CAUSES = {
    "not_json": "They are not JSON. For plain text or mail, give --format text or --format email.",
    "no_text": "They have no text in the field that --text-field names: is it called otherwise?",
    "wrong_type": "Each must be an object, with a string in --text-field and nothing nested in "
    "--id-field.",
    "null_value": "They have no value: is --input-topic right?",
}
OTHER_CAUSE = "Look at their dead letters, and at what their producer sends."


class ReadHistory(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one replica knew when it committed. Its field names are a stored format."""

    has_read: bool = False
    """Whether the group has ever read a message."""
    skipped_ahead: bool = False
    """Whether `--start-from latest` has been applied."""
    unreadable: dict[str, int] = {}
    """The records since the last readable one, by the reason of their dead letters."""
    time: int = 0
    """When the last record was decoded."""

    @classmethod
    def of_group(cls, metadata: Iterable[str | None]) -> Self:
        """The newest history among a group's offsets, with what any of the others proves."""
        histories = list(map(cls._decode, metadata))
        return replace(
            max(histories, key=lambda each: each.time, default=cls()),
            has_read=any(each.has_read for each in histories),
            skipped_ahead=any(each.skipped_ahead for each in histories),
        )

    @classmethod
    def _decode(cls, metadata: str | None) -> Self:
        if metadata == SKIPPED_AHEAD:
            return cls(skipped_ahead=True)
        try:
            return msgspec.json.decode(metadata or "", type=cls)
        except msgspec.DecodeError:  # Release 0.1.0 or the operator has set this offset.
            return cls(has_read=True)

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    def after(self, count: int, refusals: Refusals) -> Self:
        """The history once `count` more records have been decoded."""
        unreadable = Counter(self.unreadable if len(refusals) == count else ())
        row = count - 1
        while row in refusals:
            unreadable[refusals[row]] += 1
            row -= 1
        has_read = self.has_read or len(refusals) < count
        return replace(self, has_read=has_read, unreadable=dict(unreadable), time=now_ms())

    @property
    def unreadable_count(self) -> int:
        return sum(self.unreadable.values())

    @property
    def main_reason(self) -> str:
        """Raises ValueError if the last record was readable."""
        return max(self.unreadable, key=self.unreadable.__getitem__)

    @property
    def likely_cause(self) -> str:
        return LIKELY_CAUSES.get(self.main_reason, OTHER_CAUSE)
