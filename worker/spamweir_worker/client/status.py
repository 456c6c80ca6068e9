"""The checks of `spamweir status`, made from what Kafka knows of a deployment."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from spamweir.errors import UserError
from spamweir.reports import DAY
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Entry
from spamweir_worker.client.held import user_reports
from spamweir_worker.client.live import read_model
from spamweir_worker.config.settings import Cluster
from spamweir_worker.formats.read_history import ReadHistory
from spamweir_worker.kafka.admin import Admin, Topic
from spamweir_worker.kafka.codec.records import now_ms
from spamweir_worker.kafka.failures import as_user_errors

NOTABLE_LAG = 100_000
NOTABLE_UNREADABLE = 20
"""So many in a row are more than a few photos without a text."""
HOUR = DAY // 24
# A few percent of honest reports are held too. The alert SpamweirReportsHeld has the same limits.
FLOOD_REPORTS = 20
FLOOD_SHARE = 0.2
START_A_WORKER = "Start spamweir run with the same --group and topics."


class CheckResult(NamedTuple):
    subject: str
    state: str
    fix: str | None = None
    """What to do, if anything is wrong."""
    note: str | None = None
    """What is worth a look, though nothing is wrong."""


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
            offsets = admin.committed(cluster.group, source.name).values()
            yield check_readable(ReadHistory.of_group(each.metadata for each in offsets))

        yield _learner(admin, cluster)
        if feedback := found.get(cluster.feedback_topic):
            advice = "If it does not fall, look for an application that floods the topic."
            yield _lag("Report lag", admin, cluster.learner_group, feedback, advice)
    if cluster.model_topic in found:
        yield from _model(cluster)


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


def check_readable(history: ReadHistory) -> CheckResult:
    """A few unreadable records in a row are worth a note, unless no message was ever read."""
    if not history.unreadable:
        return CheckResult("Messages", "readable" if history.has_read else "none read yet")
    count = history.unreadable_count
    state = f"unreadable in a row: {count:,} ({history.main_reason})"
    if not history.has_read:
        return CheckResult("Messages", state, f"None was ever read. {history.likely_cause}")
    if count >= NOTABLE_UNREADABLE:
        fix = f"A producer has probably changed its schema. {history.likely_cause}"
        return CheckResult("Messages", state, fix)
    return CheckResult("Messages", state, note=history.likely_cause)


def _model(cluster: Cluster) -> Iterator[CheckResult]:
    try:
        log = read_model(cluster)
    except UserError as error:
        yield CheckResult("Model", "cannot be used", str(error))
        return
    store = LessonStore(log.entries.items())
    state = "{spam:,} spam and {ham:,} ham lessons".format(**store.lessons)
    fix = "Every verdict is unsure: send reports, or run spamweir train FILE --publish."
    trained = store.model.scorer().trained
    yield CheckResult("Model", f"{state}, position {log.position}", None if trained else fix)
    yield CheckResult("Threshold", log.threshold.describe())
    yield check_held(log.entries, now_ms())


def check_held(entries: Mapping[bytes, Entry], now: int) -> CheckResult:
    """A few reports held in the last day are worth a note, and a flood needs a fix."""
    votes = [report.vote for report in user_reports(entries)]
    last_hour, last_day = (
        [vote.held for vote in votes if vote.learned_at > now - span] for span in (HOUR, DAY)
    )
    state = f"{sum(vote.held for vote in votes):,}, in the last day: {sum(last_day):,}"
    advice = "Read them with spamweir model held, then use spamweir model accept or forget."
    if _is_flood(last_hour) or _is_flood(last_day):
        return CheckResult("Held reports", state, fix=f"Many are held. {advice}")
    return CheckResult("Held reports", state, note=advice if any(last_day) else None)


def _is_flood(are_held: list[bool]) -> bool:
    return sum(are_held) >= FLOOD_REPORTS and sum(are_held) > FLOOD_SHARE * len(are_held)
