"""The model topic's records, and the state that replaying them gives. No I/O.

Every record has the headers `format` and `epoch`. A new learner opens its epoch with a barrier,
and ends each set of changes with a checkpoint. Changes count only from their checkpoint on, so no
replica ever scores with half of a set. A checkpoint's value is a `Checkpoint`.
"""

from collections.abc import Sequence
from functools import lru_cache

from spamweir.errors import UserError
from spamweir.store.lessons import Change, Entry, Lesson, decode_entry, encode_entry
from spamweir_worker.config.wiring import Wiring
from spamweir_worker.follow.checkpoint import Checkpoint
from spamweir_worker.follow.threshold import PublishedThreshold
from spamweir_worker.kafka.codec.headers import decode_headers
from spamweir_worker.kafka.codec.records import Records

FORMAT_VERSION = 1
BARRIER = b"!barrier"
CHECKPOINT = b"!checkpoint"


def change_records(changes: Sequence[Change], epoch: int) -> Records:
    values = [None if entry is None else encode_entry(entry) for _, entry in changes]
    return Records.of(values, [key for key, _ in changes], _headers(epoch))


def marker_record(key: bytes, epoch: int, value: bytes = b"") -> Records:
    return Records.of([value], [key], _headers(epoch))


class ModelLog:
    """The state that replaying the model topic gives. It is the same for all at one offset."""

    def __init__(self) -> None:
        self.entries: dict[bytes, Entry] = {}
        """The model as of the last checkpoint."""
        self.position = 0
        """That checkpoint's offset."""
        self.threshold = PublishedThreshold()
        """That checkpoint's spam threshold."""
        self.wiring: Wiring | None = None
        """The topics and format of the learner that wrote it. Release 0.1.0 records none."""
        self.held_reports = 0
        """How many votes in `entries` are held."""
        self.pending: dict[bytes, Entry | None] = {}
        """Changes since that checkpoint. A crashed learner's apply at the next learner's first."""
        self.epoch = 0
        self.epoch_start = -1
        """The offset of the epoch's first record: of two equal barriers, the first wins."""
        self.overwritten: set[bytes] = set()
        """Keys last written by a fenced learner. Compaction would keep that record alone."""

    def read(self, records: Records) -> list[Change]:
        """Replay records, and return the changes that their checkpoints made final.

        Raises UserError for a record in an unknown format.
        """
        settled: list[Change] = []
        columns = records.keys, records.values, records.headers.encoded
        rows = zip(records.offsets.tolist(), *(each.tolist() for each in columns), strict=True)
        for offset, key, value, headers in rows:
            epoch = _epoch(headers)
            if key is None or epoch is None:
                raise UserError(
                    f"Topic {records.topic} holds a record at offset {offset} that is not in "
                    f"format {FORMAT_VERSION}: a newer release wrote it, or another program did."
                )
            if epoch > self.epoch:
                self.epoch, self.epoch_start = epoch, offset
            if key == BARRIER:
                continue
            if epoch < self.epoch:
                self.overwritten.add(key)
                continue
            self.overwritten.discard(key)
            if key == CHECKPOINT:
                self.threshold, self.wiring = Checkpoint.decode(value)
                settled += self._settle(offset)
            else:
                self._change(key, value)
        return settled

    def latest(self) -> dict[bytes, Entry]:
        """The entries with the pending changes made."""
        merged = self.entries | self.pending
        return {key: entry for key, entry in merged.items() if entry is not None}

    def repairs(self) -> list[Change]:
        """The valid value of each overwritten entry. Write them, and then a checkpoint."""
        keys = self.overwritten - {CHECKPOINT}
        return [(key, self.pending.get(key, self.entries.get(key))) for key in keys]

    def _change(self, key: bytes, value: bytes | None) -> None:
        if value is None and key not in self.entries:
            self.pending.pop(key, None)
        else:
            self.pending[key] = None if value is None else decode_entry(value)

    def _settle(self, offset: int) -> list[Change]:
        changes = list(self.pending.items())
        for key, entry in changes:
            self.held_reports += _held_votes(entry) - _held_votes(self.entries.get(key))
            if entry is None:
                del self.entries[key]
            else:
                self.entries[key] = entry
        self.pending, self.position = {}, offset
        return changes


def _held_votes(entry: Entry | None) -> int:
    return sum(vote.held for vote in entry.votes) if isinstance(entry, Lesson) else 0


def _headers(epoch: int) -> dict[str, int]:
    return {"format": FORMAT_VERSION, "epoch": epoch}


@lru_cache(maxsize=16)
def _epoch(encoded_headers: bytes) -> int | None:
    """None for a record of any other format."""
    headers = decode_headers(encoded_headers)
    epoch = headers.get(b"epoch", b"")
    return (
        int(epoch) if headers.get(b"format") == b"%d" % FORMAT_VERSION and epoch.isdigit() else None
    )
