"""Each ACL in the manual is needed, and its absence is named."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from spamweir.errors import UserError
from spamweir_worker.client import live, sending
from spamweir_worker.config.settings import Settings
from spamweir_worker.follow.loop import Follower
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.failures import FatalError
from spamweir_worker.kafka.transactions import Transactions
from spamweir_worker.kafka.writer import Writer
from spamweir_worker.learn.loop import LearnLoop
from spamweir_worker.runtime.health import Health
from spamweir_worker.runtime.metrics import Metrics
from spamweir_worker.runtime.supervision import supervise
from spamweir_worker.score.loop import ScoreLoop
from tests.worker.deployment import eventually
from tests.worker.security.acls import documented

CREATE = ("Create", "Topic", "spamweir.*")
WORKER = documented("The worker")


@contextmanager
def running(settings):
    """A worker in this process. Yields the future of its end."""
    health = Health(["follow", "score", "learn"])
    metrics = Metrics(settings.cluster, health)
    follower = Follower(settings, metrics)
    loops = {
        "follow": follower.run,
        "score": ScoreLoop(settings, follower, metrics).run,
        "learn": LearnLoop(settings, follower, metrics).run,
    }
    with ThreadPoolExecutor() as pool:
        try:
            yield pool.submit(supervise, loops, health, metrics)
        finally:
            health.stopping.set()


def start_with(guarded, user, **settings):
    guarded.create(guarded.cluster.input_topic)
    guarded.send([{"text": "hello"}, b"not JSON"])
    return running(Settings(guarded.cluster_of(user), **settings))


def last_words(end):
    with pytest.raises(UserError) as caught:
        end.result(60)
    return str(caught.value)


def denial(guarded, acl):
    return "Kafka denies {} on {} {}: add that ACL".format(*guarded.own(acl))


@pytest.mark.parametrize("missing", WORKER, ids=" ".join)
def test_the_worker_names_the_acl_that_it_lacks(guarded, missing):
    others = [acl for acl in WORKER if acl != missing]
    # Any other operation implies Describe, which is asked for first.
    describe = [("Describe", *missing[1:])]

    with start_with(guarded, guarded.user([CREATE, *others, *describe])) as end:
        said = last_words(end)

    assert said.startswith(denial(guarded, missing))
    assert ("--guarantee at-least-once" in said) == ("TransactionalId" in missing)


def test_a_missing_topic_that_may_not_be_created_is_named(guarded):
    with start_with(guarded, guarded.user(WORKER)) as end:
        assert last_words(end).startswith(f"Kafka denies Create on Topic {guarded.cluster.group}.")


def test_at_least_once_needs_no_transactional_id_and_notices_a_revoked_group(guarded):
    user = guarded.user([CREATE, *(acl for acl in WORKER if "TransactionalId" not in acl)])
    revoked = ("Read", "Group", "spamweir.learner")

    with start_with(guarded, user, guarantee="at-least-once") as end:
        assert len(guarded.verdicts(1)) == len(guarded.dead_letters(1)) == 1
        guarded.read(guarded.cluster.model_topic, 2)
        guarded.secured.revoke(user, guarded.own(revoked))
        assert last_words(end).startswith(denial(guarded, revoked))


def test_a_denial_is_not_lost_when_more_is_written_after_it(guarded):
    name = guarded.cluster.output_topic
    guarded.create(name)
    acls = [("Describe", "Topic", "verdicts"), ("Write", "TransactionalId", "spamweir.*")]
    with Admin(guarded.cluster) as admin:
        topic = admin.find(name)

    with (
        Writer(guarded.cluster_of(guarded.user(acls)), f"{guarded.cluster.group}.x") as writer,
        pytest.raises(FatalError, match=f"Write on Topic {name}"),
    ):
        eventually(lambda: writer.write(topic, Records.of([b"x"])), 10)


def test_ending_a_commit_again_names_the_write_that_it_lacks(guarded):
    name, group = guarded.cluster.output_topic, guarded.cluster.group
    guarded.create(name)
    lacking = [acl for acl in WORKER if acl != ("Write", "Topic", "verdicts")]
    cluster = guarded.cluster_of(guarded.user([*lacking, ("Describe", "Topic", "verdicts")]))
    with Writer(cluster, f"{group}.x") as writer:
        writer.mark(group, [], commit=True)

    with Admin(cluster) as admin:
        transactions = Transactions(cluster, admin, group, [admin.find(name)], 10_000)
        with pytest.raises(FatalError, match=f"Write on Topic {name}"):
            eventually(lambda: transactions.end_again(f"{group}.", sleep=lambda _: True), 10)


def test_commands_name_the_acl_that_they_lack(guarded):
    for topic in (guarded.cluster.feedback_topic, guarded.cluster.control_topic):
        guarded.create(topic)
    acls = [("Describe", "Topic", "feedback"), ("DescribeConfigs", "Topic", "feedback")]
    cluster = guarded.cluster_of(guarded.user(acls))

    for missing, command in {
        ("Write", "Topic", "feedback"): lambda: sending.send_user_report(
            cluster, "hi", "ham", "u1"
        ),
        ("Describe", "Topic", "spamweir.model"): lambda: live.read_model(cluster),
        ("Describe", "Group", "spamweir.learner"): lambda: sending.await_learner(cluster, [1]),
    }.items():
        with pytest.raises(UserError, match=denial(guarded, missing)):
            command()
