import pytest

from tests.worker.deployment import Deployment
from tests.worker.faults.proxy import Proxy


@pytest.fixture(scope="session")
def proxy():
    with Proxy() as running:
        yield running


@pytest.fixture(scope="session")
def kafka_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("kafka")


@pytest.fixture(scope="session")
def broker(proxy, kafka_folder):
    """These tests stop their broker, so they do not share it with the others."""
    with proxy.broker(data_dir=kafka_folder) as running:
        yield running


@pytest.fixture
def deployment(broker, proxy, tmp_path):
    through_proxy = {"SPAMWEIR_BOOTSTRAP_SERVERS": proxy.address}
    with Deployment(broker.address, tmp_path, env=through_proxy) as fresh:
        yield fresh
