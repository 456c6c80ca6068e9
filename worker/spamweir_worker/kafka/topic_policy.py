"""Making a topic on a cluster whose policy refuses some of its settings.

A policy gives its reason as free text, so what it allows is found by dry runs.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from spamweir_worker.kafka.admin import Admin, Topic, TopicRefusedError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Preference:
    """A setting that a topic can do without."""

    setting: str
    values: Sequence[int]
    """The best first. After the last comes the broker's default."""
    cost: str | None
    """What follows from any value but the best, if anything does."""


@dataclass(frozen=True)
class TopicSpec:
    name: str
    partition_count: int
    required: Mapping[str, object]
    preferences: Sequence[Preference]
    min_batch_bytes: int = 0
    """With a lower `max.message.bytes`, records would be lost."""

    def configs(self) -> Iterator[dict[str, object]]:
        """Every choice of settings, starting with those that give up least."""
        ranks = product(*(range(len(each.values) + 1) for each in self.preferences))
        for choice in sorted(ranks, key=sum):
            yield dict(self.required) | {
                each.setting: each.values[rank]
                for each, rank in zip(self.preferences, choice, strict=True)
                if rank < len(each.values)
            }


def ensure_topic(admin: Admin, spec: TopicSpec) -> Topic:
    """The topic as it is, or made as near to `spec` as the cluster allows. Logs what that costs.

    Raises TopicRefusedError if the cluster allows nothing that is safe.
    """
    configs = spec.configs()
    try:
        return admin.ensure(spec.name, spec.partition_count, next(configs))
    except TopicRefusedError as refusal:
        for config in configs:
            if _is_allowed_and_safe(admin, spec, config):
                topic = admin.ensure(spec.name, spec.partition_count, config)
                _log_costs(topic, spec, refusal.reason)
                return topic
        raise


def _is_allowed_and_safe(admin: Admin, spec: TopicSpec, config: Mapping[str, object]) -> bool:
    if (settings := admin.preview(spec.name, spec.partition_count, config)) is None:
        return False
    return int(settings.get("max.message.bytes", 0)) >= spec.min_batch_bytes


def _log_costs(topic: Topic, spec: TopicSpec, reason: str) -> None:
    log.info("Kafka refused the usual settings of topic %s: %s", topic.name, reason)
    for each in spec.preferences:
        wanted, value = str(each.values[0]), topic.config.get(each.setting, "the default")
        if each.cost and value != wanted:
            log.warning(
                "Topic %s has %s=%s, since Kafka refused %s: %s",
                *(topic.name, each.setting, value, wanted, each.cost),
            )
