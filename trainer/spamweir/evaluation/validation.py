"""Which rows are learned and which are scored. No row is scored after it has been learned."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedKFold, train_test_split

from spamweir.datasets import Corpus
from spamweir.errors import UserError
from spamweir.evaluation.candidates import Candidate, Round, RowNumbers
from spamweir.evaluation.metrics import Scores

Progress = Callable[[int], object]
Curve = list[tuple[int, Scores, RowNumbers]]  # how many rows were seen, some scores, and their rows

CURVE_POINTS = 10


@dataclass(frozen=True)
class HeldOut:
    """Each round learns its first rows from nothing, and scores its second."""

    description: str
    rounds: list[Round]

    @property
    def counted(self) -> RowNumbers:
        return np.sort(np.concatenate([held_out for _, held_out in self.rounds]))

    @property
    def steps(self) -> int:
        return len(self.counted)

    def scores(
        self, corpus: Corpus, candidate: Candidate, progress: Progress
    ) -> tuple[Scores, Scores]:
        """Each row's score and spam threshold. A row that was only learned has NaN."""
        for learned, _ in self.rounds:
            corpus.take(learned).require_both_labels("the rows that are learned")
        scores, thresholds = np.full((2, len(corpus)), np.nan)
        results = candidate.in_rounds(corpus, self.rounds)
        for (_, held_out), result in zip(self.rounds, results, strict=True):
            scores[held_out], thresholds[held_out] = result
            progress(len(held_out))
        return scores, thresholds

    def curve(self, corpus: Corpus, candidate: Candidate, _: Scores) -> Curve:
        """The first round's held-out scores and rows, after ever more of its rows are learned."""
        learned, held_out = self.rounds[0]
        shuffled = np.random.default_rng(0).permutation(learned)
        sizes = np.geomspace(min(50, len(learned)), len(learned), CURVE_POINTS).round().astype(int)
        samples = [np.sort(shuffled[:size]) for size in np.unique(sizes)]
        rounds = [(rows, held_out) for rows in samples if 0 < corpus.is_spam[rows].mean() < 1]
        results = zip(rounds, candidate.in_rounds(corpus, rounds), strict=True)
        return [(len(rows), result.scores, held_out) for (rows, _), result in results]

    def caveat(self, corpus: Corpus) -> str | None:
        numbers: dict[str, int] = {}
        texts = np.fromiter(map(numbers.setdefault, corpus.texts, range(len(corpus))), np.intp)
        repeats = sum(
            np.isin(texts[scored], texts[learned]).sum() for learned, scored in self.rounds
        )
        if not repeats:
            return None
        return f"{repeats:,} of the counted rows repeat a learned text, which flatters any filter."


@dataclass(frozen=True)
class Online:
    """Score each row and then learn it, in `order`. The first `skip` are not counted."""

    description: str
    order: RowNumbers
    skip: int

    @property
    def counted(self) -> RowNumbers:
        return np.sort(self.order[self.skip :])

    @property
    def steps(self) -> int:
        return len(self.order)

    def scores(
        self, corpus: Corpus, candidate: Candidate, progress: Progress
    ) -> tuple[Scores, Scores]:
        """Each row's score and spam threshold, in the corpus's own order."""
        scores, thresholds = np.empty((2, len(corpus)))
        for row, scored in zip(self.order, candidate.online(corpus.take(self.order)), strict=True):
            scores[row], thresholds[row] = scored
            progress(1)
        return scores, thresholds

    def curve(self, corpus: Corpus, _: Candidate, scores: Scores) -> Curve:
        """The scores and rows of each stretch of the stream, with where it ends."""
        stretches = np.array_split(self.order, min(CURVE_POINTS, len(corpus)))
        ends = np.cumsum([len(rows) for rows in stretches]).tolist()
        return [(end, scores[rows], rows) for end, rows in zip(ends, stretches, strict=True)]

    def caveat(self, corpus: Corpus) -> str | None:
        if np.count_nonzero(np.diff(corpus.is_spam[self.order])) > 1:
            return None
        return "The rows are sorted by label, as no real stream is. Add --shuffle."


def split(corpus: Corpus, share: float, seed: int) -> HeldOut:
    if not 0 < share < 1:
        raise UserError(f"--split is the share of rows to learn, between 0 and 1, not {share:g}.")
    if share * len(corpus) < 1:
        raise UserError(f"--split {share:g} leaves none of the {len(corpus):,} rows to learn.")
    rows = np.arange(len(corpus))
    learned, held_out = train_test_split(rows, train_size=share, random_state=seed)
    description = f"{len(learned):,} rows learned, the rest held out (seed {seed})"
    return HeldOut(description, [(np.sort(learned), held_out)])


def train_first(corpus: Corpus, count: int) -> HeldOut:
    _require_rows_left(corpus, count, "--train-first")
    rows = np.arange(len(corpus))
    description = f"The first {count:,} rows learned, the rest held out"
    return HeldOut(description, [(rows[:count], rows[count:])])


def folds(corpus: Corpus, count: int, seed: int) -> HeldOut:
    rarest = min(corpus.is_spam.sum(), (~corpus.is_spam).sum())
    if rarest < count:
        raise UserError(f"{count} folds need {count} rows of each label, and one has {rarest}.")
    splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    rounds = list(splitter.split(corpus.is_spam, corpus.is_spam))
    return HeldOut(f"{count} stratified folds (seed {seed})", rounds)


def online(corpus: Corpus, skip: int = 0, shuffle_seed: int | None = None) -> Online:
    _require_rows_left(corpus, skip, "Skipping")
    order, how = np.arange(len(corpus)), "in file order"
    if shuffle_seed is not None:
        order = np.random.RandomState(shuffle_seed).permutation(order)
        how = f"shuffled (seed {shuffle_seed})"
    skipped = f", the first {skip:,} rows not counted" if skip else ""
    return Online(f"Online, {how}{skipped}", order, skip)


def _require_rows_left(corpus: Corpus, count: int, what: str) -> None:
    if count >= len(corpus):
        raise UserError(f"{what} {count:,} leaves none of the {len(corpus):,} rows to count.")
