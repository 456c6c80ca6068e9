import os
import subprocess
import sys

import pytest

NEVER_COMPILED = """
import gc, numba, spamweir_worker.service, spamweir_worker.warm_up
import spamweir_worker.learn.loop, spamweir_worker.score.loop
spamweir_worker.warm_up.warm_up()
for each in gc.get_objects():
    if isinstance(each, numba.core.dispatcher.Dispatcher) and not each.signatures:
        if each.__module__.startswith("spamweir"):
            print(each.__module__, each.__name__)
"""


@pytest.mark.slow
def test_every_kernel_is_compiled(tmp_path):
    # From a cache, a kernel's callees are not loaded by themselves, and so would not show.
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    env["NUMBA_OPT"] = "0"  # Only whether a kernel is compiled matters here, not how well.
    assert subprocess.check_output([sys.executable, "-c", NEVER_COMPILED], env=env) == b""
