"""Stops a group that has the wrong `--format`, before its whole input becomes dead letters."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from spamweir.errors import UserError
from spamweir_worker.config.settings import Input
from spamweir_worker.formats.decoder import DecodedMessages
from spamweir_worker.formats.read_history import ReadHistory
from spamweir_worker.kafka.codec.records import Records

MAX_UNREADABLE = 100
MAX_HOLD_SECONDS = 5
MAX_HELD_BYTES = 128 << 20

DecodedSlice = tuple[Records, DecodedMessages]


class FormatGuard:
    """Holds back unreadable records until the group has read a message, on any replica.

    Held records are also released after `MAX_HOLD_SECONDS`, or once they exceed `MAX_HELD_BYTES`.
    They still count, also after a restart, because the count is committed with their offsets.
    """

    def __init__(self, settings: Input, committed_history: Callable[[], ReadHistory]) -> None:
        self._settings = settings
        self._committed_history = committed_history
        history = committed_history()
        if settings.start_from == "latest":  # Even with nothing to skip, it must not apply later.
            history = replace(history, skipped_ahead=True)
        self._history = self._released_history = history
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
        self._history = self._history.after(len(records), decoded.refusals)
        if not self._group_has_read() and self._history.unreadable_count >= MAX_UNREADABLE:
            raise UserError(self._diagnosis(records.topic))
        return self.release()

    def release(self) -> list[DecodedSlice]:
        """The held slices, if the group has read a message or they can be held no longer."""
        is_early = time.monotonic() - self._held_since < MAX_HOLD_SECONDS
        if not self._history.has_read and is_early and self._held_bytes() <= MAX_HELD_BYTES:
            return []
        held, self._held, self._released_history = self._held, [], self._history
        return held

    def discard_held(self) -> None:
        """Called after a rebalance, because the held records will then be fetched again."""
        if self._held:
            self._held, self._history = [], self._released_history

    def offset_metadata(self) -> str:
        """What to commit with the offsets. It never undoes what another replica has proved."""
        self._group_has_read()
        return self._history.encode()

    def _group_has_read(self) -> bool:
        """Until the answer is yes, each call costs one request."""
        if not self._history.has_read and self._committed_history().has_read:
            self._history = replace(self._history, has_read=True)
        return self._history.has_read

    def _held_bytes(self) -> int:
        return sum(records.buffer_bytes for records, _ in self._held)

    def _diagnosis(self, topic: str) -> str:
        history, settings = self._history, self._settings
        fields = " ".join(f"--text-field {field}" for field in settings.text_field)
        fields = f" {fields} --id-field {settings.id_field}" if settings.format == "json" else ""
        way_out = (
            "move the group's offsets with kafka-consumer-groups.sh --reset-offsets"
            if history.skipped_ahead
            else "give --start-from latest"
        )
        return (
            f"The first {history.unreadable_count} records in topic {topic} are all unreadable "
            f"({history.main_reason}) with --format {settings.format}{fields}. "
            f"{history.likely_cause} To pass over them, {way_out}."
        )
