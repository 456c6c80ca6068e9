import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# Every kernel runs with bounds checks under test, in workers that tests start too.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".cache" / "kernels")
# Or OpenBLAS's idle threads would spin in each of the many processes that tests start.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

BROKER_FIXTURES = {"broker", "secured"}
# Kafka tests mostly wait, so `make test` runs these lanes side by side, with a process for each
# and one for all other tests. A lane's tests share brokers and workers. The first match counts.
KAFKA_LANES = {
    "storms": ("worker/faults/test_storms", "worker/faults/test_outages"),
    "own-brokers": (
        "worker/faults/test_dropped_markers",
        "worker/kafka/test_topic_policy",
        "worker/dev",
        "deploy",
    ),
    "faults": ("worker/faults",),
    "operating": ("worker/security", "worker/cli"),
    "loops": ("",),
}


@pytest.hookimpl(tryfirst=True)  # Before `-m` and xdist read the marks.
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = set(getattr(item, "fixturenames", ()))
        if fixtures & BROKER_FIXTURES:
            item.add_marker("kafka")
        if "corpora" in fixtures:
            item.add_marker("slow")
        item.add_marker(pytest.mark.xdist_group(lane_of(item)))


def lane_of(item):
    if not item.get_closest_marker("kafka"):
        return "no-kafka"
    name = item.nodeid.removeprefix("tests/")
    return next(lane for lane, prefixes in KAFKA_LANES.items() if name.startswith(prefixes))


def pytest_xdist_setupnodes(config):
    """Compile the kernels and fetch Kafka once, or every process would do both."""
    subprocess.run([sys.executable, "-m", "spamweir_worker.warm_up"], check=True)
    if "not kafka" not in config.option.markexpr:
        # Imported late, because Numba must not be loaded before its variables are set.
        from spamweir_worker.dev.broker.download import java_command

        java_command()


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora. It is optional, except in CI."""
    folder = Path(os.environ.get("SPAMWEIR_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not folder.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"CI needs the corpora in {folder}")
        pytest.skip("the public corpora are absent")
    return folder
