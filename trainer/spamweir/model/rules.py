"""Verdicts that a lookup decides, whatever the score."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from spamweir.messages import Messages, digest
from spamweir.model.scoring import Floats
from spamweir.model.verdicts import VERDICTS, Thresholds
from spamweir.reports import Label
from spamweir.text.buffers import SECTION

OPERATOR = "operator"  # the rule's name in a verdict


@dataclass(frozen=True)
class Rules:
    """The operator's labels for exact texts. It never changes, so any thread may use it."""

    by_text: Mapping[str, Label] = field(default_factory=dict)
    by_digest: Mapping[bytes, Label] = field(default_factory=dict)
    """For texts that a lesson does not keep as they are: long ones, and lone surrogates."""

    def decide(
        self, messages: Messages, scores: Floats, thresholds: Thresholds
    ) -> tuple[NDArray[np.uint8], dict[int, str]]:
        """Each verdict's index in `VERDICTS`, and the rule's name for rows that a rule decided."""
        verdicts, labels = thresholds.verdicts(scores), self._labels(messages.texts)
        verdicts[list(labels)] = list(map(VERDICTS.index, labels.values()))
        return verdicts, dict.fromkeys(labels, OPERATOR)

    def _labels(self, texts: list[str]) -> dict[int, Label]:
        labels: dict[int, Label] = {}
        if self.by_text and not self.by_text.keys().isdisjoint(texts):
            found = enumerate(map(self.by_text.get, texts))
            labels = {row: label for row, label in found if label}
        if self.by_digest:
            rows = (row for row, it in enumerate(texts) if len(it) > SECTION or not it.isascii())
            keys = ((row, digest(texts[row])) for row in rows)
            labels |= {row: self.by_digest[key] for row, key in keys if key in self.by_digest}
        return labels
