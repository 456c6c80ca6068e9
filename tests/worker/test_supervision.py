"""A worker never hangs while looking healthy."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

from tests.worker.deployment import eventually
from trainer.errors import UserError
from worker.endpoints import serving
from worker.health import Health
from worker.metrics import Metrics
from worker.settings import Cluster
from worker.supervision import supervise


@pytest.fixture
def health(monkeypatch):
    monkeypatch.setattr("worker.health.STALLED_SECONDS", 1)
    monkeypatch.setattr("worker.supervision.PATIENCE_WITH_A_STALL_SECONDS", 1)
    health = Health(["score", "learn"])
    yield health
    health.stopping.set()


def wait_for_kafka(pulse):
    pulse.wait(0.01, "Kafka is down")


def get(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    connection.request("GET", path)
    with connection.getresponse() as answer:
        return answer.status, answer.read().decode()


def test_a_hung_loop_fails_the_health_check_and_then_ends_the_worker(health):
    def hang(pulse):
        pulse.beat()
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
    for pulse in health.pulses.values():
        pulse.last_beat -= 600

    assert health.stalls() == []
    assert health.obstacles() == ["score: starting", "learn: starting"]


def test_a_bug_in_one_loop_stops_the_others_and_is_raised(health):
    def fail(_):
        raise ZeroDivisionError

    threads = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        supervise({"score": fail, "learn": wait_for_kafka}, health, Metrics(Cluster(), health))
    assert set(threading.enumerate()) <= threads
