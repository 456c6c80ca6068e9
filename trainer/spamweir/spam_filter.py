"""The filter as a scikit-learn classifier over texts."""

import time
from collections.abc import Mapping
from copy import deepcopy
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from spamweir.config import CONFIG
from spamweir.feedback import Policy
from spamweir.feedback.guard import GuardSet
from spamweir.messages import Message, Messages, MessagesLike
from spamweir.model.explaining import Explanation, explain
from spamweir.model.scoring import Floats, Scorer
from spamweir.model.verdicts import NO_OPINION, VERDICTS, Budget, Thresholds, Verdict
from spamweir.reports import MAX_LESSONS, Report
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Entry
from spamweir.store.model_files import read_entries, save_model
from spamweir.training import Progress, train

WORDS = ("ham", "spam")


class Classification(msgspec.Struct, frozen=True, gc=False):
    """What the worker would publish for a message."""

    verdict: Verdict
    score: float
    rule: str | None = None  # what decided the verdict, if the score did not


class SpamFilter(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The worker's model, over texts or `Message`s. Labels are spam/ham, 1/0 or True/False.

    `predict` takes the likelier label, as every scikit-learn classifier does. To decide what to
    block, use `classify`, which applies the thresholds. Unless `spam_threshold` fixes it, the spam
    threshold is the one that is estimated to block the share `max_good_blocked` of good messages.
    """

    _policy: Policy | None  # made by the first `partial_fit`
    _thresholds: dict[Budget, float]  # the spam thresholds found since the model last changed

    def __init__(
        self,
        *,
        ham_threshold: float = Thresholds.ham,
        spam_threshold: float | None = None,
        max_good_blocked: float = Budget.max_good_blocked,
        max_lessons: int = MAX_LESSONS,
    ) -> None:
        self.ham_threshold = ham_threshold
        self.spam_threshold = spam_threshold
        self.max_good_blocked = max_good_blocked
        self.max_lessons = max_lessons

    @classmethod
    def from_entries(cls, entries: Mapping[bytes, Entry], **params: Any) -> Self:
        """A fitted filter, from the entries of a model file or of the model topic."""
        return cls(**params)._start_from(LessonStore(entries.items()), np.array(WORDS))

    def fit(self, X: MessagesLike, y: ArrayLike, progress: Progress = lambda rows: None) -> Self:
        """Learn from nothing, in a fixed shuffle. `progress` gets each step's number of rows.

        Afterwards, `n_skipped_` counts blank and repeated texts, and `n_dropped_` the rows that
        did not fit into `max_lessons`.
        """
        messages, is_spam, classes = _labelled(X, y)
        training = train(messages, is_spam, progress, self.max_lessons)
        self.n_skipped_, self.n_dropped_ = training.skipped, training.dropped
        return self._start_from(training.store, classes)

    def partial_fit(self, X: MessagesLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more rows, in order, as a worker learns those of `spamweir train --publish`.

        `classes` is not needed, since any label shows how both are spelled.
        """
        messages, is_spam, own_classes = _labelled(X, y)
        if not hasattr(self, "store_"):
            spelled = own_classes if classes is None else _parse_labels(classes)[1]
            self._start_from(LessonStore(), spelled)
        self._policy = self._policy or Policy(self.store_, self.max_lessons)
        now = time.time_ns() // 1_000_000
        self._policy.take(
            [
                Report(message, "spam" if spam else "ham", time=now, operator=True, seed=True)
                for message, spam in zip(messages, is_spam.tolist(), strict=True)
            ],
            now,
        )
        self._policy.settle(now)
        self._policy.drain()
        self._thresholds = {}
        return self

    def predict_proba(self, X: MessagesLike) -> Floats:
        """A column for ham and one for spam. The second is the worker's score."""
        scores = self._scorer().score(X)
        return np.column_stack([1 - scores, scores])

    def predict(self, X: MessagesLike) -> NDArray[Any]:
        is_spam = self._scorer().score(X) > NO_OPINION
        return self.classes_[is_spam.astype(np.intp)]

    def classify(self, X: MessagesLike) -> list[Classification]:
        """For each message, its score and its verdict: spam, unsure or ham."""
        messages, thresholds = Messages.of(X), self.thresholds_
        scores = self._scorer().score(messages)
        verdicts, rules = self.store_.rules.decide(messages, scores, thresholds)
        names = map(VERDICTS.__getitem__, verdicts.tolist())
        return list(map(Classification, names, scores.tolist(), map(rules.get, count())))

    def explain(self, message: str | Message) -> Explanation:
        """The pieces of one message, and what each adds to the log-odds of its score."""
        return explain(self._scorer(), Messages.of([message])[0])

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which holds the learned texts. Raises UserError if that fails."""
        check_is_fitted(self)
        save_model(Path(path), self.store_.entries)

    @property
    def trained(self) -> bool:
        """Whether it has learned enough of both labels. Until then every score is 0.5."""
        return hasattr(self, "store_") and self._scorer().trained

    @property
    def thresholds_(self) -> Thresholds:
        """Those that `classify` applies."""
        check_is_fitted(self)
        budget = Budget(self.max_good_blocked, self.spam_threshold)
        if budget.fixed_threshold is not None:
            return Thresholds(self.ham_threshold, budget.fixed_threshold)
        if budget not in self._thresholds:
            # Scoring the guard set changes a model for a moment, and other threads may use ours.
            self._thresholds[budget] = GuardSet(
                self.store_.entries, deepcopy(self.store_.model), budget, CONFIG
            ).spam_threshold
        return Thresholds(self.ham_threshold, self._thresholds[budget])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_class = False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The policy is rebuilt from the lessons when it is next needed."""
        return {**super().__getstate__(), "_policy": None}

    def _start_from(self, store: LessonStore, classes: NDArray[Any]) -> Self:
        self.store_, self.classes_ = store, classes
        self._policy, self._thresholds = None, {}
        return self

    def _scorer(self) -> Scorer:
        check_is_fitted(self)
        return Scorer(self.store_.model.table)


def load(path: str | PathLike[str], **params: Any) -> SpamFilter:
    """The filter in a model file, with spam and ham as its labels. `params` go to `SpamFilter`.

    Raises UserError for a file that is unreadable, foreign, damaged or of a newer version.
    """
    return SpamFilter.from_entries(read_entries(Path(path)), **params)


def _labelled(
    texts: MessagesLike, labels: ArrayLike
) -> tuple[Messages, NDArray[np.bool_], NDArray[Any]]:
    messages, (is_spam, classes) = Messages.of(texts), _parse_labels(labels)
    check_consistent_length(messages.texts, is_spam)
    return messages, is_spam, classes


def _parse_labels(given: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[Any]]:
    """Which labels mean spam, and the two classes as these labels spell them."""
    labels = column_or_1d(given)
    if labels.dtype == object:  # As pandas gives them.
        labels = np.array(labels.tolist())
    classes = np.array([0, 1], labels.dtype) if labels.dtype.kind in "biuf" else np.array(WORDS)
    is_spam = labels == classes[1]
    if len(unknown := labels[~is_spam & (labels != classes[0])]):
        raise ValueError(f"Labels are spam/ham, 1/0 or True/False, not {unknown.tolist()[0]!r}.")
    return is_spam, classes
