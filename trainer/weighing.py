"""Error weights: a lesson counts for as much as the model was wrong about it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trainer.compiled import kernel
from trainer.features import N_BUCKETS, Counts, Rows

ALPHA = 0.3
WEIGHT_STEP = 1 / 1024
ENOUGH_WEIGHT = 5.0
Floats = NDArray[np.float64]


class Weigher:
    """A shadow of the model's counts that changes in microseconds. For one thread."""

    def __init__(self) -> None:
        self._counts = np.zeros((N_BUCKETS, 2))
        self._evidence = np.zeros(N_BUCKETS, np.float32)
        self._totals = np.zeros((2, 2))

    @property
    def trained(self) -> bool:
        return bool(self._totals[0].min() >= ENOUGH_WEIGHT)

    def score(self, rows: Rows) -> Floats:
        """The scores that a `Scorer` with these counts gives."""
        return score_rows(self._evidence, self._totals, rows.starts, rows.indices)

    def score_row(self, rows: Rows, row: int) -> float:
        return _score(self._evidence, self._totals, rows.buckets(row))

    def weight_row(self, rows: Rows, row: int, is_spam: bool) -> float:
        """The error weight that this lesson would get now. Changes nothing."""
        return _error_weight(self.score_row(rows, row), is_spam, 1.0, np.inf)

    def add_row(self, rows: Rows, row: int, is_spam: bool, weight: float) -> None:
        """Count one lesson. The negative of its weight removes it exactly."""
        state = self._counts, self._evidence, self._totals
        _add(*state, rows.buckets(row), int(is_spam), float(weight))

    def add(self, rows: Rows, is_spam: ArrayLike, weights: ArrayLike) -> None:
        """Count lessons whose weights are known."""
        labels, by_row = np.broadcast_to(is_spam, len(rows)), np.broadcast_to(weights, len(rows))
        for row in range(len(rows)):
            self.add_row(rows, row, labels[row], by_row[row])

    def add_counts(self, counts: Counts, sign: int = 1) -> None:
        """Count summed messages as ham, or with a `sign` of -1 remove them."""
        self._counts[counts.buckets, 0] += sign * counts.values
        self._totals[:, 0] += sign * counts.weight, sign * counts.values.sum()
        refresh(self._evidence, self._counts, counts.buckets)

    def learn(
        self, rows: Rows, is_spam: ArrayLike, factors: ArrayLike = 1.0, caps: ArrayLike = np.inf
    ) -> tuple[Floats, Floats]:
        """Score, weigh and count each row in turn. Returns the weights and the scores before."""
        labels, factors, caps = (
            np.full(len(rows), values, np.float64) for values in (is_spam, factors, caps)
        )
        state = self._counts, self._evidence, self._totals
        return _learn(*state, rows.starts, rows.indices, labels, factors, caps)


@kernel
def refresh(evidence, counts, buckets):  # type: ignore[no-untyped-def]
    for bucket in buckets:
        evidence[bucket] = np.log((counts[bucket, 1] + ALPHA) / (counts[bucket, 0] + ALPHA))


@kernel
def _score(evidence: NDArray[np.float32], totals: Floats, buckets: NDArray[np.int32]) -> float:
    if min(totals[0, 0], totals[0, 1]) < ENOUGH_WEIGHT:
        return 0.5
    tilt = np.log((totals[1, 0] + ALPHA * N_BUCKETS) / (totals[1, 1] + ALPHA * N_BUCKETS))
    total = 0.0
    for bucket in buckets:
        total += evidence[bucket] + tilt
    odds = np.log(totals[0, 1] / totals[0, 0]) + total / np.sqrt(len(buckets))
    return float(1 / (1 + np.exp(-odds)))


@kernel
def score_rows(
    evidence: NDArray[np.float32],
    totals: Floats,
    starts: NDArray[np.int64],
    indices: NDArray[np.int32],
) -> Floats:
    scores = np.empty(len(starts) - 1)
    for row in range(len(scores)):
        scores[row] = _score(evidence, totals, indices[starts[row] : starts[row + 1]])
    return scores


@kernel
def _error_weight(score: float, is_spam: bool, factor: float, cap: float) -> float:
    error = 1 - score if is_spam else score
    return float(np.floor(min(error * factor, cap) / WEIGHT_STEP) * WEIGHT_STEP)


@kernel
def _add(counts, evidence, totals, buckets, label, weight):  # type: ignore[no-untyped-def]
    for bucket in buckets:
        counts[bucket, label] += weight
    refresh(evidence, counts, buckets)
    totals[0, label] += weight
    totals[1, label] += weight * len(buckets)


@kernel
def _learn(counts, evidence, totals, starts, indices, labels, factors, caps):  # type: ignore[no-untyped-def]
    weights, scores = np.empty(len(labels)), np.empty(len(labels))
    for row in range(len(labels)):
        buckets = indices[starts[row] : starts[row + 1]]
        scores[row] = _score(evidence, totals, buckets)
        weights[row] = _error_weight(scores[row], labels[row] > 0, factors[row], caps[row])
        if weights[row]:
            _add(counts, evidence, totals, buckets, int(labels[row]), weights[row])
    return weights, scores
