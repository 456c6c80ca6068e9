"""The value of a checkpoint in the model topic: one JSON object.

Readers ignore unknown fields, so a later release may add some. Release 0.1.0 writes an empty
value and reads none.
"""

from typing import NamedTuple, Self

import msgspec

from spamweir.errors import UserError
from spamweir_worker.config.wiring import Wiring
from spamweir_worker.follow.threshold import PublishedThreshold


class _Stored(PublishedThreshold, frozen=True):
    wiring: Wiring | None = None


class Checkpoint(NamedTuple):
    threshold: PublishedThreshold
    wiring: Wiring | None = None

    @classmethod
    def decode(cls, value: bytes | None) -> Self:
        """Raises UserError for a value that is unreadable."""
        try:
            stored = msgspec.json.decode(value or b"{}", type=_Stored)
        except (ValueError, RecursionError):
            raise UserError(
                "The model topic holds an unreadable checkpoint: a newer release wrote it, or "
                "another program did."
            ) from None
        return cls(
            PublishedThreshold(stored.spam_threshold, stored.max_good_blocked), stored.wiring
        )

    def encode(self) -> bytes:
        return msgspec.json.encode(msgspec.structs.asdict(self.threshold) | {"wiring": self.wiring})
