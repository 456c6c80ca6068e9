"""Kafka records as columns."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from spamweir_worker.kafka.codec.headers import Headers
from spamweir_worker.kafka.codec.spans import Ints, Mask, Spans

UnreadReason = Literal["too_large", "corrupt"]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Unread(NamedTuple):
    """Consecutive records that are still inside their batch."""

    reason: UnreadReason
    last_offset: int
    batch: bytes
    """All of it, as Kafka stores it."""


@dataclass(frozen=True, slots=True)
class Records:
    """Records of one topic. Those of a partition are in the order of their offsets."""

    topic: str
    partitions: Ints
    offsets: Ints
    timestamps: Ints
    keys: Spans
    values: Spans
    headers: Headers
    unread: Unread | None = None
    """If set, there is one empty row, which stands for records that could not be unpacked."""

    @classmethod
    def of(
        cls,
        values: Sequence[bytes | None],
        keys: Sequence[bytes | None] | None = None,
        headers: Mapping[str, object] | None = None,
    ) -> Self:
        """New records for partition 0, each with the same headers."""
        count = len(values)
        return cls(
            topic="",
            partitions=np.zeros(count, np.int64),
            offsets=np.arange(count),
            timestamps=np.full(count, now_ms()),
            keys=Spans.of(keys or [None] * count),
            values=Spans.of(values),
            headers=Headers.repeated(headers or {}, count),
        )

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, rows: Ints | Mask) -> "Records":
        return replace(
            self,
            partitions=self.partitions[rows],
            offsets=self.offsets[rows],
            timestamps=self.timestamps[rows],
            keys=self.keys[rows],
            values=self.values[rows],
            headers=self.headers[rows],
        )

    @property
    def plausible_timestamps(self) -> Ints:
        """With the present time in place of any that is missing or in the future."""
        now = now_ms()
        return np.where(self.timestamps < 0, now, np.minimum(self.timestamps, now))

    @property
    def buffer_bytes(self) -> int:
        """The memory that unpacked records keep in use."""
        return len(self.unread.batch if self.unread else self.values.buffer)

    @property
    def sizes(self) -> Ints:
        """Bytes of key, value and headers in each record."""
        return self.keys.sizes + self.values.sizes + self.headers.encoded.sizes
