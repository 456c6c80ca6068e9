"""A batch of messages in the form that kernels take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spamweir.messages import Messages, MessagesLike
from spamweir.text.glyphs import Codes, code_points

Bounds = NDArray[np.int64]  # item i of a batch runs from bounds[i] to bounds[i + 1]


@dataclass(frozen=True)
class TextBatch:
    """The messages' code points, end to end, at four bytes a character.

    Scoring starts from these and not from features, because the model decides which part of a
    long message counts.
    """

    codes: Codes
    bounds: Bounds

    @classmethod
    def of(cls, messages: MessagesLike) -> "TextBatch":
        texts = Messages.of(messages).texts
        bounds = np.zeros(len(texts) + 1, np.int64)
        np.add.accumulate(np.fromiter(map(len, texts), np.int64, len(texts)), out=bounds[1:])
        return cls(code_points("".join(texts)), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1
