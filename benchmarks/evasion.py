"""How much recall survives each disguise, when the model has learned only clean text."""

from dataclasses import dataclass
from itertools import compress
from random import Random

import numpy as np

from benchmarks.disguises import Disguise
from spamweir.datasets import Corpus
from spamweir.model.scoring import Scorer
from spamweir.spam_filter import SpamFilter


@dataclass(frozen=True)
class Siege:
    """A model that has learned half of a corpus, and the other half."""

    scorer: Scorer
    spam_threshold: float  # the model's own, under the default budget
    spam: list[str]
    ham: list[str]

    @staticmethod
    def of(corpus: Corpus) -> "Siege":
        order = np.random.RandomState(0).permutation(len(corpus))
        learned, held_out = map(corpus.take, np.array_split(order, 2))
        fitted = SpamFilter().fit(learned.texts, learned.is_spam)
        return Siege(
            fitted.store_.model.scorer(),
            fitted.thresholds_.spam,
            list(compress(held_out.texts, held_out.is_spam)),
            list(compress(held_out.texts, ~held_out.is_spam)),
        )

    def share_above(self, threshold: float, texts: list[str]) -> float:
        return float(np.mean(self.scorer.score(texts) > threshold))

    def recall_kept(self, disguise: Disguise, threshold: float) -> float:
        """The share of disguised spam that is caught, over that of the same spam undisguised."""
        disguised = self.disguised(disguise, self.spam)
        return self.share_above(threshold, disguised) / self.share_above(threshold, self.spam)

    def still_blocked(self, disguise: Disguise) -> float:
        """Of the spam that is blocked undisguised, the share that is blocked in disguise too."""
        blocked = list(compress(self.spam, self.scorer.score(self.spam) > self.spam_threshold))
        return self.share_above(self.spam_threshold, self.disguised(disguise, blocked))

    def count_blocked(self, texts: list[str]) -> int:
        return int(np.sum(self.scorer.score(texts) > self.spam_threshold))

    def disguised(self, disguise: Disguise, texts: list[str]) -> list[str]:
        random = Random(0)
        return [disguise.apply(text, self.ham, random) for text in texts]

    def long_good_messages(self) -> list[str]:
        """Each is four good messages, joined."""
        random = Random(0)
        return [" ".join(random.sample(self.ham, 4)) for _ in range(1000)]
