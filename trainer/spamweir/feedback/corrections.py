"""Keeps later lessons from wearing down the operator's corrections."""

from msgspec.structs import replace

from spamweir.feedback.state import LearnerState
from spamweir.feedback.votes import decide
from spamweir.feedback.weight_probe import WeightProbe

CHECKED_AT_ONCE = 100


class Corrections:
    """Goes round the corrections, a few at a time, whenever the model has changed."""

    def __init__(self, state: LearnerState) -> None:
        self._state = state
        self._unchecked: list[bytes] = []
        self._revision = state.revision

    def uphold(self) -> None:
        """Check some corrections, and boost each whose message no longer gets its verdict."""
        state = self._state
        if not self._unchecked and self._revision != state.revision:
            self._unchecked, self._revision = list(state.corrections), state.revision
        keys = [key for key in self._unchecked[-CHECKED_AT_ONCE:] if key in state.corrections]
        del self._unchecked[-CHECKED_AT_ONCE:]
        for key in keys:
            lesson = state.corrections[key]
            probe = WeightProbe(state.model, lesson.message, lesson)
            if probe.is_disobeyed() and (more := probe.raise_until_confident()):
                vote = replace(lesson.votes[0], boost=lesson.votes[0].boost + more)
                state.store(key, decide(lesson.message, (vote, *lesson.votes[1:])))
