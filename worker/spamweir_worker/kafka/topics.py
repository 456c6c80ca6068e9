"""The topics that spamweir makes when they are missing, and what it needs of them."""

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.topic_policy import Preference, TopicSpec, ensure_topic

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
HEADROOM_BYTES = 64 << 10
"""A record that the input takes must fit an output topic with our headers added."""
MAX_OWN_RECORD_BYTES = 600_000

COMPACT = {"cleanup.policy": "compact"}
DELETE = {"cleanup.policy": "delete"}

# Forgotten text must leave the disk, and only a closed segment is compacted or deleted.
TEXT_STAYS = "deleted text may stay on the brokers' disks for longer"
HOURLY_SEGMENTS = Preference("segment.ms", [HOUR_MS], TEXT_STAYS)
OWN_SIZE_LIMIT = Preference("max.message.bytes", [1 << 20], cost=None)

MODEL_PREFERENCES = [
    HOURLY_SEGMENTS,
    Preference("max.compaction.lag.ms", [HOUR_MS, DAY_MS, 7 * DAY_MS], TEXT_STAYS),
    # Time to overwrite a fenced learner's late writes before they can displace valid ones.
    Preference(
        "min.compaction.lag.ms",
        [10 * MINUTE_MS],
        "only the default --guarantee keeps a replaced learner from overwriting a lesson",
    ),
    Preference("delete.retention.ms", [DAY_MS], cost=None),  # The follow loop adapts to it.
    OWN_SIZE_LIMIT,
]
CONTROL_PREFERENCES = [
    HOURLY_SEGMENTS,
    Preference("retention.ms", [7 * DAY_MS], "that is how long commands and their text are kept"),
    OWN_SIZE_LIMIT,
]


def model_topic(admin: Admin, cluster: Cluster) -> Topic:
    spec = TopicSpec(cluster.model_topic, 1, COMPACT, MODEL_PREFERENCES, MAX_OWN_RECORD_BYTES)
    return checked_model_topic(ensure_topic(admin, spec))


def checked_model_topic(topic: Topic) -> Topic:
    policy = topic.config["cleanup.policy"]
    if policy != "compact":
        raise UserError(
            f"Topic {topic.name} has cleanup.policy={policy}, so it would lose lessons: "
            "set cleanup.policy=compact."
        )
    return _checked_own_topic(topic)


def control_topic(admin: Admin, cluster: Cluster) -> Topic:
    spec = TopicSpec(cluster.control_topic, 1, DELETE, CONTROL_PREFERENCES, MAX_OWN_RECORD_BYTES)
    return _checked_own_topic(ensure_topic(admin, spec))


def feedback_topic(admin: Admin, cluster: Cluster) -> Topic:
    return admin.ensure(cluster.feedback_topic)


def output_topic(admin: Admin, name: str, source: Topic) -> Topic:
    """For verdicts, which are small, and for forwarded records, which are as large as the input."""
    size_limit = _size_limit_for(source, "a larger record becomes a dead letter")
    needed_bytes = 0 if name == admin.cluster.output_topic else source.max_batch_bytes
    spec = TopicSpec(name, source.partition_count, {}, [size_limit], needed_bytes)
    return ensure_topic(admin, spec)


def dead_letter_topic(admin: Admin, cluster: Cluster) -> Topic:
    """The dead-letter topic holds message text, so it is made with the input's retention."""
    source = admin.find(cluster.input_topic) or feedback_topic(admin, cluster)
    costs = {"retention.ms": "that is how long dead letters are kept", "segment.ms": TEXT_STAYS}
    preferences = [
        Preference(name, [int(source.config[name])], cost)
        for name, cost in costs.items()
        if name in source.config
    ]
    preferences.append(_size_limit_for(source, "a larger dead letter is cut"))
    return ensure_topic(admin, TopicSpec(cluster.dead_letter_topic, 1, DELETE, preferences))


def _size_limit_for(source: Topic, cost: str) -> Preference:
    with_headroom = min(source.max_batch_bytes + HEADROOM_BYTES, 2**31 - 1)
    return Preference("max.message.bytes", [with_headroom, source.max_batch_bytes], cost)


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
