"""Keeps later lessons from wearing down the operator's corrections."""

from msgspec.structs import replace

from spamweir.features.batches import featurise
from spamweir.feedback.state import Draft
from spamweir.feedback.votes import decide
from spamweir.feedback.weight_probe import Trial

CHECKED_AT_ONCE = 100


class Corrections:
    """Goes round the corrections, a few at a time, whenever the model has changed."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._unchecked: list[bytes] = []
        self._revision = draft.revision

    def uphold(self) -> None:
        """Check some corrections, and boost each whose message no longer gets its verdict."""
        draft = self._draft
        if not self._unchecked and self._revision != draft.revision:
            self._unchecked, self._revision = list(draft.corrections), draft.revision
        keys = [key for key in self._unchecked[-CHECKED_AT_ONCE:] if key in draft.corrections]
        del self._unchecked[-CHECKED_AT_ONCE:]
        if not keys:
            return
        rows = featurise([draft.corrections[key].text for key in keys])
        for row, key in enumerate(keys):
            lesson = draft.corrections[key]
            trial = Trial(draft.weigher, rows, row, lesson)
            if trial.is_disobeyed() and (more := trial.insist()):
                vote = replace(lesson.votes[0], boost=lesson.votes[0].boost + more)
                draft.store(key, decide(lesson.text, (vote, *lesson.votes[1:])))
