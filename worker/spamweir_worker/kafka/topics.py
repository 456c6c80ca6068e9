"""The topics that spamweir makes when they are missing, and what it needs of them."""

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Admin, Topic

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
HEADROOM_BYTES = 64 << 10
"""A record that the input takes must fit an output topic with our headers added."""

MODEL_CONFIG = {
    "cleanup.policy": "compact",
    # Forgotten text must leave the disk, and only a closed segment is compacted.
    "segment.ms": HOUR_MS,
    "max.compaction.lag.ms": HOUR_MS,
    # Time to overwrite a fenced learner's late writes before they can displace valid ones.
    "min.compaction.lag.ms": 10 * MINUTE_MS,
    "delete.retention.ms": 24 * HOUR_MS,
    "max.message.bytes": 1 << 20,
}
CONTROL_CONFIG = {
    "cleanup.policy": "delete",
    "retention.ms": 7 * 24 * HOUR_MS,
    "segment.ms": HOUR_MS,
    "max.message.bytes": 1 << 20,
}
MAX_OWN_RECORD_BYTES = 600_000


def model_topic(admin: Admin, cluster: Cluster) -> Topic:
    return checked_model_topic(admin.ensure(cluster.model_topic, 1, MODEL_CONFIG))


def checked_model_topic(topic: Topic) -> Topic:
    policy = topic.config["cleanup.policy"]
    if policy != "compact":
        raise UserError(
            f"Topic {topic.name} has cleanup.policy={policy}, so it would lose lessons: "
            "set cleanup.policy=compact."
        )
    return _checked_own_topic(topic)


def control_topic(admin: Admin, cluster: Cluster) -> Topic:
    return _checked_own_topic(admin.ensure(cluster.control_topic, 1, CONTROL_CONFIG))


def feedback_topic(admin: Admin, cluster: Cluster) -> Topic:
    return admin.ensure(cluster.feedback_topic)


def output_topic(admin: Admin, name: str, source: Topic) -> Topic:
    """For verdicts and for forwarded records."""
    return admin.ensure(name, source.partition_count, _size_limit_for(source))


def dead_letter_topic(admin: Admin, cluster: Cluster) -> Topic:
    """The dead-letter topic holds message text, so it is made with the input's retention."""
    source = admin.find(cluster.input_topic) or feedback_topic(admin, cluster)
    retention = {name: source.config[name] for name in ("retention.ms", "segment.ms")}
    config = {"cleanup.policy": "delete", **retention, **_size_limit_for(source)}
    return admin.ensure(cluster.dead_letter_topic, 1, config)


def _size_limit_for(source: Topic) -> dict[str, int]:
    return {"max.message.bytes": min(source.max_batch_bytes + HEADROOM_BYTES, 2**31 - 1)}


def _checked_own_topic(topic: Topic) -> Topic:
    if topic.partition_count != 1:
        raise UserError(
            f"Topic {topic.name} has {topic.partition_count} partitions, and its order matters: "
            "make it again with one."
        )
    if topic.max_batch_bytes < MAX_OWN_RECORD_BYTES:
        raise UserError(
            f"Topic {topic.name} would refuse a long lesson: "
            f"set max.message.bytes to {MAX_OWN_RECORD_BYTES} or more."
        )
    return topic
