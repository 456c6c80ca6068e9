"""One `spamweir run` under test, seen through its log and its HTTP port."""

import signal
import subprocess
import urllib.error
import urllib.request

from prometheus_client.parser import text_string_to_metric_families

from spamweir_worker.dev.broker import free_port
from tests.worker.waiting import eventually


class Worker:
    def __init__(self, deployment, program, arguments, env):
        self.port = free_port()
        self.was_stopped = False
        self._log = deployment.folder / f"worker-{len(deployment.workers)}.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*program, "run", "--http-port", str(self.port), *map(str, arguments)],
                env=deployment.env | {"PYTHONFAULTHANDLER": "1"} | env,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log.read_text()

    def get(self, path):
        """The status and body, or (0, "") if nothing answers."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=5) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def is_ready(self):
        assert self.process.poll() is None, f"ended with {self.process.returncode}: {self.log}"
        return self.get("/readyz")[0] == 200

    def ready(self):
        eventually(self.is_ready, 180)
        return self

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def last_words(self):
        """The last line of a worker that gives up."""
        self.was_stopped = True
        assert self.process.wait(120) == 1
        return self.log.splitlines()[-1]

    def stop(self, how=signal.SIGTERM):
        self.was_stopped = True
        self.process.send_signal(how)
        return self.process.wait(60)
