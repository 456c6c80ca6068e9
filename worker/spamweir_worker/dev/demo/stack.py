"""The processes behind the demo: a local broker and one `spamweir run`."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from kafka import KafkaAdminClient

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster
from spamweir_worker.dev.broker import LocalBroker, free_port
from spamweir_worker.dev.broker.owned_process import OwnedProcess
from spamweir_worker.dev.broker.properties import HOST

READY_TIMEOUT_SECONDS = 300
# The demo's users report within seconds, where real ones take minutes.
GRACE_SECONDS = 4


@dataclass(frozen=True)
class Stack:
    address: str
    http_port: int
    worker: OwnedProcess
    worker_log: Path

    @property
    def metrics_url(self) -> str:
        return f"http://{HOST}:{self.http_port}/metrics"

    def check(self) -> None:
        """Raises UserError if the worker has ended."""
        if not self.worker.running:
            raise self.failure("stopped")

    def failure(self, what: str) -> UserError:
        last_line = self.worker_log.read_text(errors="replace").strip().rpartition("\n")[2]
        return UserError(f"The demo's worker {what}. Its log ends: {last_line}")


@contextmanager
def running_stack(say: Callable[[str], None]) -> Iterator[Stack]:
    """Yields once the worker is ready, and leaves nothing behind."""
    say("Starting Apache Kafka")
    with LocalBroker() as broker, tempfile.TemporaryDirectory(prefix="spamweir-demo-") as scratch:
        with KafkaAdminClient(bootstrap_servers=broker.address) as admin:
            one_partition = {"num_partitions": 1, "replication_factor": 1}
            topics = Cluster.input_topic, Cluster.output_topic, Cluster.feedback_topic
            admin.create_topics(dict.fromkeys(topics, one_partition))

        say("Starting the worker (the first time, it compiles for a minute or so)")
        port, log = free_port(), Path(scratch, "worker.log")
        command = [sys.executable, "-P", "-m", "spamweir_worker", "run"]
        command += [f"--bootstrap-servers={broker.address}", f"--http-port={port}"]
        command += [f"--grace-seconds={GRACE_SECONDS}"]
        # Settings meant for a real cluster must not reach this worker.
        env = {
            name: value for name, value in os.environ.items() if not name.startswith("SPAMWEIR_")
        }
        worker = OwnedProcess(command, log=log, scratch=Path(scratch), env=env)
        try:
            stack = Stack(broker.address, port, worker, log)
            _await_ready(stack)
            yield stack
        finally:
            worker.kill()


def _await_ready(stack: Stack) -> None:
    deadline = time.monotonic() + READY_TIMEOUT_SECONDS
    while not is_ready(stack.http_port):
        stack.check()
        if time.monotonic() > deadline:
            raise stack.failure("did not become ready")
        time.sleep(0.1)


def is_ready(http_port: int) -> bool:
    connection = HTTPConnection(HOST, http_port, timeout=5)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
