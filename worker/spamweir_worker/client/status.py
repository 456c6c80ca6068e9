"""The checks of `spamweir status`, made from what Kafka knows of a deployment."""

from collections.abc import Iterator
from typing import NamedTuple

from spamweir.errors import UserError
from spamweir.store.lesson_store import LessonStore
from spamweir_worker.client.live import read_model
from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.failures import as_user_errors

NOTABLE_LAG = 100_000
START_A_WORKER = "Start spamweir run with the same --group and topics."


class CheckResult(NamedTuple):
    subject: str
    state: str
    fix: str | None = None
    """What to do, if anything is wrong."""


def run_checks(cluster: Cluster) -> Iterator[CheckResult]:
    """Yield each check's result. It only reads. Raises UserError if Kafka cannot be reached."""
    with as_user_errors(), Admin(cluster) as admin:
        yield CheckResult("Connection", cluster.bootstrap_servers)
        found = {name: topic for name in cluster.topics if (topic := admin.find(name))}
        yield from _topics(cluster, found)

        replicas = len(admin.members(cluster.group))
        yield CheckResult("Scoring", f"replicas: {replicas}", None if replicas else START_A_WORKER)
        if source := found.get(cluster.input_topic):
            advice = "If it does not fall, add replicas, up to one for each partition."
            yield _lag("Message lag", admin, cluster.group, source, advice)

        yield _learner(admin, cluster)
        if feedback := found.get(cluster.feedback_topic):
            advice = "If it does not fall, look for an application that floods the topic."
            yield _lag("Report lag", admin, cluster.learner_group, feedback, advice)
    if cluster.model_topic in found:
        yield _model(cluster)


def _topics(cluster: Cluster, found: dict[str, Topic]) -> Iterator[CheckResult]:
    source = found.get(cluster.input_topic)
    for name in cluster.topics:
        if topic := found.get(name):
            too_long = (
                name == cluster.dead_letter_topic and source and _retains_longer(topic, source)
            )
            fix = f"It holds text for longer than {cluster.input_topic}: lower its retention.ms."
            state = f"{name}, partitions: {topic.partition_count}"
            yield CheckResult("Topic", state, fix if too_long else None)
        elif name == cluster.input_topic:
            yield CheckResult("Topic", f"{name} is missing", "Create it, or check --input-topic.")
        else:
            yield CheckResult(
                "Topic", f"{name} is missing", "A worker creates it once it is running."
            )


def _retains_longer(topic: Topic, other: Topic) -> bool:
    """Whether `topic` keeps records for longer than `other`. A negative retention is for ever."""
    kept, other_kept = (int(each.config["retention.ms"]) for each in (topic, other))
    return other_kept >= 0 and not 0 <= kept <= other_kept


def _learner(admin: Admin, cluster: Cluster) -> CheckResult:
    for member in admin.members(cluster.learner_group):
        if member["member_assignment"] and member["member_assignment"]["assigned_partitions"]:
            return CheckResult("Learner", f"at {member['client_host'].lstrip('/')}")
    return CheckResult("Learner", "none", f"An election takes 10 seconds. {START_A_WORKER}")


def _lag(subject: str, admin: Admin, group: str, topic: Topic, advice: str) -> CheckResult:
    committed = admin.committed(group, topic.name)
    reached = admin.starts(topic)
    reached |= {key: max(each.offset, reached[key]) for key, each in committed.items()}
    lag = sum(max(end - reached[key], 0) for key, end in admin.ends(topic).items())
    return CheckResult(subject, f"{lag:,}", advice if lag > NOTABLE_LAG else None)


def _model(cluster: Cluster) -> CheckResult:
    try:
        log = read_model(cluster)
    except UserError as error:
        return CheckResult("Model", "cannot be used", str(error))
    store = LessonStore(log.entries.items())
    state = "{spam:,} spam and {ham:,} ham lessons".format(**store.lessons)
    fix = "Every verdict is unsure: send reports, or run spamweir train FILE --publish."
    trained = store.model.scorer().trained
    return CheckResult("Model", f"{state}, position {log.position}", None if trained else fix)
