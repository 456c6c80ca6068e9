import gc
import socket
import threading
from contextlib import suppress

import psutil
import pytest
from kafka.errors import KafkaError

from spamweir_worker.config.connection import Connection
from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.clients import admin_client, batch_consumer, batch_producer
from tests.worker.deployment import eventually


@pytest.fixture
def no_collector():
    """In a worker, a full collection comes too seldom to close what a client has left open."""
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def hang_up(server):
    with suppress(OSError):
        while True:
            server.accept()[0].close()


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize("connect", [admin_client, batch_consumer, batch_producer])
@pytest.mark.parametrize("fault", ["refusal", "hang-up", "silence"])
def test_a_failed_connection_leaves_no_file_open(connect, fault):
    connection = Connection("SSL", client_setting=("bootstrap.timeout.ms=300",))
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        cluster = Cluster(f"127.0.0.1:{server.getsockname()[1]}", connection=connection)
        if fault != "refusal":
            server.listen()
        if fault == "hang-up":
            threading.Thread(target=hang_up, args=[server], daemon=True).start()
        files = psutil.Process().num_fds()

        with pytest.raises(KafkaError):
            connect(cluster)

        eventually(lambda: psutil.Process().num_fds() <= files, 5)
