"""The two kinds of evaluation: of how the filter learns, and of a model that exists."""

from collections.abc import Sequence

import numpy as np

from spamweir.datasets import Corpus
from spamweir.evaluation.candidates import Candidate, SpamweirCandidate
from spamweir.evaluation.metrics import Predictions
from spamweir.evaluation.results import Evaluation
from spamweir.evaluation.validation import HeldOut, Online, Progress
from spamweir.model.verdicts import VERDICTS, Budget, Thresholds
from spamweir.spam_filter import SpamFilter
from spamweir.store.lessons import lesson_key, storable

CHUNK = 20_000


def evaluate_learning(
    corpus: Corpus,
    protocol: HeldOut | Online,
    ours: SpamweirCandidate,
    others: Sequence[Candidate] = (),
    ham_threshold: float = Thresholds.ham,
    progress: Progress = lambda rows: None,
) -> Evaluation:
    """Run each candidate through the protocol. `progress` gets `protocol.steps` for each."""
    predictions = Predictions.of(*protocol.scores(corpus, ours, progress), ham_threshold)
    compared = {other.name: protocol.scores(corpus, other, progress)[0] for other in others}
    return Evaluation(
        protocol.description, protocol.counted, predictions, ham_threshold, ours.budget, compared
    )


def evaluate_model(
    corpus: Corpus, spam_filter: SpamFilter, name: str, progress: Progress = lambda rows: None
) -> Evaluation:
    """Count every row by the verdict that the model gives it, rules included. Learns nothing."""
    scores, verdicts = np.empty(len(corpus)), np.empty(len(corpus), np.uint8)
    for start in range(0, len(corpus), CHUNK):
        rows = slice(start, start + CHUNK)
        found = spam_filter.classify(corpus.messages[rows])
        scores[rows] = [each.score for each in found]
        verdicts[rows] = [VERDICTS.index(each.verdict) for each in found]
        progress(len(found))
    thresholds = spam_filter.thresholds_
    return Evaluation(
        name,
        np.arange(len(corpus)),
        Predictions(scores, np.full(len(corpus), thresholds.spam), verdicts),
        thresholds.ham,
        Budget(spam_filter.max_good_blocked, spam_filter.spam_threshold),
    )


def lessons_caveat(corpus: Corpus, spam_filter: SpamFilter) -> str | None:
    """A warning if the model has already learned some of the rows."""
    entries = spam_filter.store_.entries
    # `train --publish` cuts a long text short before the learner makes its key.
    known = sum(
        lesson_key(message) in entries or lesson_key(storable(message)) in entries
        for message in corpus.messages
    )
    if not known:
        return None
    return (
        f"{known:,} of the {len(corpus):,} rows are among the model's own lessons, "
        "which flatters it. Use rows that it has not learned."
    )
