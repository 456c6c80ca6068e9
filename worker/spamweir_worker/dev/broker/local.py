"""Starts and stops one Apache Kafka node."""

import os
import re
import shutil
import socket
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from spamweir.errors import UserError
from spamweir_worker.dev.broker.download import java_command
from spamweir_worker.dev.broker.owned_process import OwnedProcess
from spamweir_worker.dev.broker.properties import HOST, LOG_DIR, server_properties

START_TIMEOUT_SECONDS = 180
STARTED = "Kafka Server started"
CLUSTER_ID = "spamweir-local-brokerA"
"""Any 16 bytes in base64. It is fixed, so that several local brokers can form a cluster."""

JVM_OPTIONS = (
    "-Xmx1g",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "--enable-native-access=ALL-UNNAMED",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)
# Without the optimising compiler, a short life costs far less CPU.
SHORT_LIFE_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


class LocalBroker:
    """A Kafka broker on loopback that runs inside a `with` block and never outlives its owner.

    With no `port` it takes a free one; with no `data_dir` its topics go when the block ends.
    `properties` override Kafka's settings, and listeners named there join the plain one.
    `full_speed` gives the JVM its optimising compiler, as in production.
    """

    def __init__(
        self,
        port: int | None = None,
        data_dir: Path | None = None,
        properties: Mapping[str, object] | None = None,
        *,
        full_speed: bool = False,
    ) -> None:
        self.port = port or free_port()
        self.address = f"{HOST}:{self.port}"
        self.properties = dict(properties or {})
        self._data_dir = data_dir
        self._full_speed = full_speed
        self._process: OwnedProcess | None = None

    def __enter__(self) -> Self:
        self._scratch = Path(tempfile.mkdtemp(prefix="spamweir-broker-"))
        self.log = self._scratch / "broker.log"
        try:
            self.start()
        except BaseException:
            self.kill()
            shutil.rmtree(self._scratch)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._data_dir:
            self.stop()
        else:
            self.kill()
        shutil.rmtree(self._scratch)

    def start(self) -> None:
        """Blocks until clients can connect. After `stop` or `kill`, resumes with the same data."""
        _require_free(self.port)
        home = self._data_dir or self._scratch
        try:
            home.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot keep data in {home}: {error.strerror}.") from error
        java = [*java_command(), *JVM_OPTIONS, f"-Djava.io.tmpdir={self._scratch}"]
        config = self._scratch / "server.properties"
        config.write_text(server_properties(self.port, free_port(), self.properties))

        if not (home / LOG_DIR / "meta.properties").exists():
            tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={CLUSTER_ID}"]
            if self._run([*java, *SHORT_LIFE_OPTIONS, *tool, f"--config={config}"], home).wait():
                raise self._failure("could not format its storage")

        options = () if self._full_speed else SHORT_LIFE_OPTIONS
        self._await_start(self._run([*java, *options, "kafka.Kafka", str(config)], home))

    def stop(self) -> None:
        """Shuts down cleanly, and returns when the broker is gone."""
        if self._process:
            self._process.stop()

    def kill(self) -> None:
        """Ends the broker as a crash would, and returns when it is gone."""
        if self._process:
            self._process.kill()

    def serve(self) -> None:
        """Blocks until interrupted. Raises UserError if the broker ends by itself."""
        assert self._process
        self._process.wait()
        raise self._failure("stopped")

    def _run(self, command: list[str], home: Path) -> OwnedProcess:
        self._process = OwnedProcess(command, log=self.log, scratch=self._scratch, cwd=home)
        return self._process

    def _await_start(self, process: OwnedProcess) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while STARTED not in self.log.read_text(errors="replace"):
            if not process.running or time.monotonic() > deadline:
                raise self._failure("did not start")
            time.sleep(0.05)

    def _failure(self, what: str) -> UserError:
        log = self.log.read_text(errors="replace")
        causes = re.findall(r"(?:Exception|Error): (.+)", log) or log.splitlines()
        return UserError(f"Kafka {what}: {causes[-1] if causes else 'it logged no reason'}")


def free_port() -> int:
    """A loopback port that nothing listens on, and that no other caller gets for a minute.

    The port is left in TIME_WAIT: the system does not hand it out, but a server may ask for it.
    """
    with socket.create_server((HOST, 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return int(probe.getsockname()[1])


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UserError(
            f"Cannot listen on port {port} ({os.strerror(error.errno or 0).lower()}); "
            "choose another with --port."
        ) from error
