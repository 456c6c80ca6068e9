import re
import subprocess
import sys

import psutil
import pytest

from spamweir.datasets import read_corpus
from spamweir_worker.dev.demo.schedule import CAMPAIGN_SIZE, SAMPLE


@pytest.mark.kafka
def test_without_a_terminal_the_demo_learns_for_one_pass_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("SPAMWEIR_INPUT_TOPIC", "meant-for-another-cluster")
    command = [sys.executable, "-m", "spamweir_worker", "demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert any("/metrics" in line for line in demo.stdout)
            family = psutil.Process(demo.pid).children(recursive=True)
            summary = demo.stdout.read().partition("Summary")[2]
            assert demo.wait() == 0
        finally:
            demo.kill()

    assert f"{len(read_corpus([SAMPLE])) + CAMPAIGN_SIZE} verdicts" in summary
    first, *_, last = map(float, re.findall(r"^ \d+-\d+ +([\d.]+)%", summary, re.MULTILINE))
    assert last > first
    slipped, caught = re.search(r"(\d+) slipped through, .* (\d+) caught", summary).groups()
    assert int(slipped) > 0
    assert int(caught) > 0
    assert family
    assert not any(process.is_running() for process in family)
