import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# Every kernel runs with bounds checks under test, in workers that tests start too.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".cache" / "numba-checked")

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora. It is optional, except in CI."""
    folder = Path(os.environ.get("SPAMWEIR_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not folder.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"CI needs the corpora in {folder}")
        pytest.skip("the public corpora are absent")
    return folder
