import pytest

from spamweir_worker.dev.broker import LocalBroker
from tests.worker.deployment import Deployment

# Short timers, so that tests of crashes and compaction do not wait long.
QUICK = {
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
    "group.min.session.timeout.ms": 500,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
    "log.cleaner.backoff.ms": 500,
    "log.retention.check.interval.ms": 1000,
    "log.initial.task.delay.ms": 1000,
}


@pytest.fixture(scope="session")
def broker():
    """One real Kafka broker for the whole run. Tests share it, so each names its own topics."""
    with LocalBroker(properties=QUICK) as running:
        yield running


@pytest.fixture
def deployment(broker, tmp_path):
    with Deployment(broker.address, tmp_path) as fresh:
        yield fresh
