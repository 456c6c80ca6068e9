"""A batch of messages in the form that kernels take."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spamweir.messages import Messages, MessagesLike
from spamweir.text.direction import display_order, has_override
from spamweir.text.glyphs import Codes, code_points

Bounds = NDArray[np.int64]  # item i of a batch runs from bounds[i] to bounds[i + 1]


@dataclass(frozen=True)
class TextBatch:
    """The messages' code points, end to end and in display order, at four bytes a character.

    Scoring starts from these and not from features, because the model decides which part of a
    long message counts.
    """

    codes: Codes
    bounds: Bounds
    overridden: Mapping[int, str]  # the texts that hold a direction override, by row

    @classmethod
    def of(cls, messages: MessagesLike) -> "TextBatch":
        texts = Messages.of(messages).texts
        bounds = np.zeros(len(texts) + 1, np.int64)
        np.add.accumulate(np.fromiter(map(len, texts), np.int64, len(texts)), out=bounds[1:])
        joined = "".join(texts)
        codes, overridden = code_points(joined), {}
        if has_override(joined):
            overridden = {row: text for row, text in enumerate(texts) if has_override(text)}
        for row in overridden:
            own = codes[bounds[row] : bounds[row + 1]]
            own[:] = own[display_order(own)]
        return cls(codes, bounds, overridden)

    def __len__(self) -> int:
        return len(self.bounds) - 1
