import json
import subprocess
import sys

import pytest

# In a process of its own, because it replaces the root logger's handlers.
LOG_AT_EACH_LEVEL = """
import sys
from spamweir_worker.runtime.health import log
from spamweir_worker.runtime.logs import configure_logging
configure_logging(sys.argv[1])
for write in (log.debug, log.info, log.warning, log.error):
    write("hello")
"""
LEVELS = ["debug", "info", "warning", "error"]


@pytest.mark.parametrize("level", LEVELS)
def test_the_log_level_reaches_our_loggers(level):
    command = [sys.executable, "-c", LOG_AT_EACH_LEVEL, level]
    lines = subprocess.run(command, capture_output=True, check=True).stderr.splitlines()

    assert [json.loads(line)["level"] for line in lines] == LEVELS[LEVELS.index(level) :]
