"""Builds the image with buildah and runs it against a real broker. Not part of `make test`.

pytest -s tests/deploy/check_image.py

IMAGE_BASE names another base image.
"""

import json
import os
import subprocess
import time
import uuid
from contextlib import contextmanager

import psutil
import pytest

from spamweir_worker.dev.broker import LocalBroker, free_port
from spamweir_worker.dev.demo.schedule import SAMPLE
from tests.deploy.tools import DEPLOY, run
from tests.worker.deployment import HAM, SPAM, Deployment, eventually

pytestmark = pytest.mark.timeout(1800)

KERNELS = "/opt/spamweir/kernels"


class Container:
    """Runs programs as the image's own user, with `tmp` mounted on /tmp."""

    def __init__(self, name, tmp):
        self._name, self.tmp = name, tmp
        self._volumes = [f"--volume={tmp}:/tmp"]
        self.config = json.loads(run("buildah", "inspect", name))["Docker"]["config"]

    def arguments(self, *command, env=None):
        flags = [f"--env={name}={value}" for name, value in (env or {}).items()]
        return ["run", "--network=host", *self._volumes, *flags, self._name, *command]

    def run(self, *command, env=None):
        return run("buildah", *self.arguments(*command, env=env))

    @contextmanager
    def compiling_nothing(self):
        """Mounts a writable copy of the image's kernels, which must gain none."""
        self.run("cp", "--recursive", KERNELS, "/tmp/kernels")
        before = set(self.tmp.glob("kernels/**/*.nbc"))
        self._volumes.append(f"--volume={self.tmp}/kernels:{KERNELS}")
        try:
            yield
        finally:
            self._volumes.pop()
        assert before
        assert set(self.tmp.glob("kernels/**/*.nbc")) == before


@pytest.fixture(scope="module")
def container(tmp_path_factory):
    image = f"spamweir-check-{uuid.uuid4().hex[:8]}"
    build = ["--format=docker", f"--file={DEPLOY}/Dockerfile", f"--tag={image}"]
    if base := os.environ.get("IMAGE_BASE"):
        build.append(f"--build-arg=BASE={base}")
    run("buildah", "build", *build, ".")
    name = run("buildah", "from", "--pull-never", image).strip()
    tmp = tmp_path_factory.mktemp("tmp")
    tmp.chmod(0o777)
    yield Container(name, tmp)
    run("buildah", "rm", name)
    run("buildah", "rmi", image)


def test_the_pins_are_complete_and_hold_nothing_else(container):
    packages = "/opt/spamweir/lib/python3.11/site-packages"
    listing = container.run("sh", "-c", f"cd {packages} && ls -d *.dist-info").split()
    pins = (DEPLOY / "requirements.txt").read_text().splitlines()[1:]
    assert len(listing) == len([*pins, "spamweir"])


def test_its_user_can_change_nothing_of_it(container):
    assert container.run("id", "-u").strip() == "10001"
    assert container.run("find", "/opt", "-writable") == ""


def test_it_gives_verdicts_and_compiles_nothing(container, tmp_path):
    with (
        container.compiling_nothing(),
        LocalBroker() as broker,
        Deployment(broker.address, tmp_path) as deployment,
    ):
        env = {name: value for name, value in deployment.env.items() if "SPAMWEIR_" in name}
        env |= {"SPAMWEIR_HTTP_HOST": "127.0.0.1", "SPAMWEIR_HTTP_PORT": free_port()}
        env |= {"SPAMWEIR_EXPLAIN": "true", "SPAMWEIR_GRACE_SECONDS": 0}
        env |= {"SPAMWEIR_HAM_TOPIC": "ham", "SPAMWEIR_SPAM_TOPIC": "spam"}
        config = container.config
        health_check = [
            "buildah",
            *container.arguments(*config["Healthcheck"]["Test"][1:], env=env),
        ]
        deployment.create(deployment.cluster.input_topic, 2)
        deployment.send([{"text": "waiting for the first start"}])
        assert subprocess.run(health_check, capture_output=True).returncode != 0

        began = time.monotonic()
        start = container.arguments(*config["Entrypoint"], *config["Cmd"], env=env)
        with subprocess.Popen(["buildah", *start]) as buildah:
            try:
                verdicts = deployment.cluster.output_topic
                eventually(lambda: buildah.poll() or deployment.partitions(verdicts))
                assert buildah.poll() is None
                deployment.verdicts(at_least=1)
                wall, cpu = time.monotonic() - began, sum(worker_of(buildah).cpu_times()[:2])
                print(f"First verdict after {wall:.1f} seconds, and {cpu:.1f} of CPU")
                assert subprocess.run(health_check).returncode == 0
                use_every_command(container, deployment, env)
            finally:
                if buildah.poll() is None:
                    worker_of(buildah).terminate()
        assert buildah.returncode == 0


def test_a_cpu_without_avx2_compiles_nothing(container):
    (container.tmp / "sample.tsv").write_bytes(SAMPLE.read_bytes())
    older = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2", "NUMBA_DEBUG_CACHE": 1}
    said = container.run("spamweir", "train", "sample.tsv", "--out", "older.model", env=older)
    assert f"data loaded from '{KERNELS}/generic/" in said
    assert "data saved" not in said


def worker_of(buildah):
    children = psutil.Process(buildah.pid).children(recursive=True)
    return next(child for child in children if child.name() == "python")


def use_every_command(container, deployment, env):
    def spamweir(line):
        return container.run("spamweir", *line.split(), env=env)

    (container.tmp / "sample.tsv").write_bytes(SAMPLE.read_bytes())
    spamweir("train sample.tsv --publish")
    deployment.report(*({"text": text, "label": "spam", "reporter": text} for text in SPAM))
    deployment.report(*({"text": text, "label": "ham", "reporter": text} for text in HAM))
    eventually(lambda: [v["verdict"] for v in deployment.ask([SPAM[0], HAM[0]])] == ["spam", "ham"])
    deployment.send(["not JSON", {"text": "长 " * 5000}], {"compression.type": "zstd"})
    deployment.dead_letters(at_least=1)

    for line in [
        "report spam 免费领取",
        "report ham lunch --reporter u1",
        "forget --reporter u1",
        "status",
        "tail --from-beginning --count 1",
        "explain prize",
        "model info",
        "model export live.model",
        "model restore live.model",
        "train sample.tsv --out sample.model",
        "classify --model sample.model sample.tsv",
        "evaluate sample.tsv",
    ]:
        spamweir(line)
