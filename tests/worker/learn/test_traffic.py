import time

import pytest

from spamweir_worker.config.settings import Input, Settings
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.records import now_ms
from spamweir_worker.kafka.failures import RetriableError
from spamweir_worker.kafka.topics import HOUR_MS, MINUTE_MS
from spamweir_worker.learn.traffic import DRAW_SECONDS, TrafficSampler
from tests.worker.deployment import eventually


@pytest.fixture
def sampler(deployment, request):
    """Its parameter is the grace period."""
    cluster = deployment.cluster
    deployment.create(cluster.input_topic)
    settings = Settings(cluster, Input(format="text"), grace_seconds=request.param)
    with Admin(cluster) as admin, TrafficSampler(admin, settings) as sampler:
        yield sampler


@pytest.mark.parametrize("sampler", [600], indirect=True)
def test_a_message_is_drawn_once_and_only_when_old_and_scored(deployment, sampler):
    deployment.send(["old"], timestamp=now_ms() - HOUR_MS)
    deployment.send(["young"])
    deployment.send(["not scored"], timestamp=now_ms() - HOUR_MS)
    deployment.commit(deployment.cluster.input_topic, 2)

    assert sampler.sample().texts == ["old"]
    time.sleep(DRAW_SECONDS)
    assert sampler.sample().texts == []


@pytest.mark.parametrize("sampler", [1], indirect=True)
def test_a_message_from_a_fast_clock_does_not_hold_back_those_after_it(deployment, sampler):
    deployment.send(["from the future"], timestamp=now_ms() + 30 * MINUTE_MS)
    deployment.send(["scored", "not scored"])
    deployment.commit(deployment.cluster.input_topic, 2)

    assert eventually(sampler.sample, 10).texts == ["from the future", "scored"]


@pytest.mark.parametrize("sampler", [0], indirect=True)
def test_a_topic_that_is_made_again_ends_the_term_and_its_offsets(deployment, sampler):
    topic = deployment.cluster.input_topic
    deployment.send(["old"])
    deployment.commit(topic, 1)
    assert sampler.sample().texts == ["old"]

    deployment.delete(topic)
    deployment.create(topic)
    with pytest.raises(RetriableError, match=f"{topic} was deleted"):
        eventually(sampler.sample, 5)
