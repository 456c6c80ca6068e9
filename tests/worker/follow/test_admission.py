"""Workers of one group agree on their topics and format."""

import re

import pytest
from confluent_kafka import Consumer
from msgspec.structs import replace

from spamweir.errors import UserError
from spamweir_worker.client.live import read_model
from spamweir_worker.config.settings import Settings
from spamweir_worker.config.wiring import Wiring
from spamweir_worker.follow import admission
from spamweir_worker.follow.model_log import ModelLog
from spamweir_worker.kafka.admin import Admin
from tests.worker.deployment import SPAM, eventually


def await_recorded(deployment, **settings):
    def is_recorded():
        wiring = read_model(deployment.cluster).wiring
        return all(getattr(wiring, name, None) == value for name, value in settings.items())

    eventually(is_recorded)


def test_an_unlike_worker_is_refused_until_the_deployment_is_moved_on_purpose(deployment):
    cluster = deployment.cluster
    comments = f"{cluster.group}.comments"
    for topic in (cluster.input_topic, comments):
        deployment.create(topic)
    deployment.produce(comments, [SPAM[0]])
    first = deployment.start().ready()
    deployment.seed()
    deployment.ask(["hello"])

    unlike = "--input-topic", comments, "--format", "text"
    refusal = deployment.start(*unlike).last_words()
    assert (
        f"--input-topic {cluster.input_topic}, not {comments}; --format json, not text." in refusal
    )
    assert first.stop() == 0
    assert "--format json, not email." in deployment.start("--format", "email").last_words()
    assert len(deployment.verdicts()) == 1

    move = re.search(r"--move-from \w+", refusal)[0].split()
    deployment.start(*unlike, *move).ready()
    assert deployment.verdicts(2)[1]["verdict"] == "spam"
    await_recorded(deployment, input_topic=comments)
    assert f"{comments}, not {cluster.input_topic}" in deployment.start(*move).last_words()


def test_slips_of_a_first_start_are_mended_with_no_move(deployment):
    cluster = deployment.cluster
    deployment.create(cluster.input_topic)
    mistyped = deployment.start("--input-topic", "mistyped")
    eventually(lambda: mistyped.metric("spamweir_learner"))
    await_recorded(deployment, input_topic="mistyped")
    assert mistyped.stop() == 0

    wrong_format = deployment.start("--format", "email").ready()
    deployment.seed()
    assert wrong_format.stop() == 0

    deployment.start()
    assert deployment.ask([SPAM[0]])[0]["verdict"] == "spam"


@pytest.fixture
def admits(deployment, monkeypatch):
    """Asks on behalf of one worker with the default settings, which waits for nobody."""
    monkeypatch.setattr(admission, "LEAVING_SECONDS", -1)
    worker = admission.Admission(Settings(deployment.cluster))

    def ask(wiring, position=0):
        log = ModelLog()
        log.wiring, log.position = wiring, position
        return worker.admits(log, admin)

    with Admin(deployment.cluster) as admin:
        yield ask


@pytest.fixture
def join(deployment):
    """Puts a member into a group, as a running worker does."""
    members = []

    def as_member(group, topic):
        deployment.create(topic)
        members.append(member := Consumer(deployment.client | {"group.id": group}))
        member.subscribe([topic])
        eventually(lambda: member.poll(0.1) or member.assignment())

    yield as_member
    for member in members:
        member.close()


def forwarding(deployment):
    return replace(Wiring.of(Settings(deployment.cluster)), ham_topic="inbox")


def test_a_worker_that_would_not_forward_may_not_join_those_that_do(deployment, admits, join):
    join(deployment.cluster.learner_group, deployment.cluster.feedback_topic)
    with pytest.raises(UserError, match=r"--ham-topic inbox, not \(none\)"):
        admits(forwarding(deployment))


def test_of_two_unlike_workers_that_start_together_the_learner_stays(deployment, admits):
    assert admits(forwarding(deployment), position=5)
    assert admits(forwarding(deployment), position=5)
    with pytest.raises(UserError, match="--ham-topic"):
        admits(forwarding(deployment), position=9)


def test_workers_of_a_release_that_records_nothing_are_known_by_their_topics(
    deployment, admits, join
):
    cluster = deployment.cluster
    join(cluster.group, f"{cluster.group}.comments")
    with pytest.raises(UserError, match=f"read {cluster.group}.comments, not"):
        admits(None)
