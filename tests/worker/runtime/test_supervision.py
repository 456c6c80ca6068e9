"""A worker never hangs while looking healthy."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster
from spamweir_worker.runtime.endpoints import serving
from spamweir_worker.runtime.health import Health
from spamweir_worker.runtime.metrics import Metrics
from spamweir_worker.runtime.supervision import supervise
from tests.worker.deployment import eventually


@pytest.fixture
def health(monkeypatch):
    monkeypatch.setattr("spamweir_worker.runtime.health.STALLED_SECONDS", 1)
    monkeypatch.setattr("spamweir_worker.runtime.supervision.MAX_STALLED_CHECKS", 1)
    health = Health(["score", "learn"])
    yield health
    health.stopping.set()


def wait_for_kafka(heartbeat):
    heartbeat.wait(0.01, "Kafka is down")


def get(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    connection.request("GET", path)
    with connection.getresponse() as answer:
        return answer.status, answer.read().decode()


def test_a_hung_loop_fails_the_health_check_and_then_ends_the_worker(health):
    def hang(heartbeat):
        heartbeat.beat()
        health.stopping.wait(30)

    metrics = Metrics(Cluster(), health)
    with serving("127.0.0.1", 0, metrics.registry, health) as port, ThreadPoolExecutor() as pool:
        worker = pool.submit(supervise, {"score": hang, "learn": wait_for_kafka}, health, metrics)
        try:
            eventually(lambda: get(port, "/healthz")[0] == 503, 10)
            (stall,) = get(port, "/healthz")[1].splitlines()
            assert stall.startswith("score: no progress")
            assert "score: no progress" in get(port, "/readyz")[1]
            with pytest.raises(UserError, match="score: no progress"):
                worker.result(10)
        finally:
            health.stopping.set()


def test_a_slow_start_is_no_stall(health):
    for heartbeat in health.heartbeats.values():
        heartbeat.last_beat -= 600

    assert health.stalls() == []
    assert health.not_ready_reasons() == ["score: starting", "learn: starting"]


def test_a_bug_in_one_loop_stops_the_others_and_is_raised(health):
    def fail(_):
        raise ZeroDivisionError

    threads = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        supervise({"score": fail, "learn": wait_for_kafka}, health, Metrics(Cluster(), health))
    assert set(threading.enumerate()) <= threads
