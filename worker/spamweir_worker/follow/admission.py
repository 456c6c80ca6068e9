"""Keeps a worker out of a group whose model belongs to other topics or another format."""

import time
from collections.abc import Set

from spamweir.errors import UserError
from spamweir_worker.config.settings import Settings
from spamweir_worker.config.wiring import Wiring
from spamweir_worker.follow.model_log import ModelLog
from spamweir_worker.formats.read_history import ReadHistory
from spamweir_worker.kafka.admin import Admin

TOPICS = {"input_topic", "output_topic", "feedback_topic"}
FORMAT = {"format", "text_field"}
LEAVING_SECONDS = 20
"""Long enough for a killed worker to drop out of its group, and for a new learner's checkpoint."""
OWN_GROUP = "For another deployment, give it a --group of its own."


class Admission:
    """Compares this worker's wiring with the one that the learner records in each checkpoint."""

    def __init__(self, settings: Settings) -> None:
        self._cluster = settings.cluster
        self._wiring = Wiring.of(settings)
        self._move_from = settings.move_from
        self._admitted_at: int | None = None
        """The model's position when this worker was let in."""
        self._deadline: float | None = None

    def admits(self, model_log: ModelLog, admin: Admin) -> bool:
        """Whether this worker may use the model. Raises UserError if it never may.

        False means that unlike workers are in the group, and may be about to leave it.
        """
        recorded = model_log.wiring
        if recorded is None:
            refusal = self._admitted_at is None and self._unlike_subscriptions(admin)
        elif recorded == self._wiring or recorded.code == self._move_from:
            refusal = None
        elif self._admitted_at is None and not self._is_established(recorded, model_log, admin):
            refusal = bool(admin.members(self._cluster.learner_group)) and self._refusal(recorded)
        elif self._admitted_at == model_log.position:  # It has only loaded the model again.
            refusal = None
        else:
            raise UserError(self._refusal(recorded))

        if not refusal:
            self._admitted_at = model_log.position
            return True
        self._deadline = self._deadline or time.monotonic() + LEAVING_SECONDS
        if time.monotonic() > self._deadline:
            raise UserError(refusal)
        return False

    def _is_established(self, recorded: Wiring, model_log: ModelLog, admin: Admin) -> bool:
        """Whether a setting that differs has been in use, and so is no slip of a first start."""
        differing = recorded.differences(self._wiring).keys()
        if differing & TOPICS and model_log.entries:
            return True
        return bool(differing & (TOPICS | FORMAT)) and self._has_read(recorded.input_topic, admin)

    def _has_read(self, topic: str, admin: Admin) -> bool:
        committed = admin.committed(self._cluster.group, topic)
        return ReadHistory.of_group(offset.metadata for offset in committed.values()).has_read

    def _refusal(self, recorded: Wiring) -> str:
        differences = "; ".join(recorded.differences(self._wiring).values())
        return (
            f"Group {self._cluster.group} has {differences}. {OWN_GROUP} To move this one and its "
            f"model on purpose, start its workers with --move-from {recorded.code}."
        )

    def _unlike_subscriptions(self, admin: Admin) -> str | None:
        """With no wiring recorded, the running workers show at least which topics they read."""
        cluster = self._cluster
        ours = {cluster.input_topic, cluster.feedback_topic, cluster.control_topic}
        theirs = _subscribed(admin, cluster.group) | _subscribed(admin, cluster.learner_group)
        if theirs <= ours:
            return None
        return (
            f"Workers of group {cluster.group} read {_listed(theirs - ours)}, not "
            f"{_listed(ours - theirs)}. {OWN_GROUP} To move this one on purpose, stop them first."
        )


def _subscribed(admin: Admin, group: str) -> set[str]:
    subscriptions = filter(None, (member["member_metadata"] for member in admin.members(group)))
    return {topic for subscription in subscriptions for topic in subscription["topics"]}


def _listed(topics: Set[str]) -> str:
    return " and ".join(sorted(topics))
