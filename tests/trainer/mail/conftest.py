import os
import shutil
from pathlib import Path

import pytest

from tests.trainer.mail.browser import open_browser


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"{what} is absent")


@pytest.fixture(scope="session")
def raw_mails():
    """The paths of the raw SpamAssassin corpus. It is optional, except in CI."""
    folder = os.environ.get("SPAMWEIR_RAW_MAIL")
    paths = sorted(Path(folder).glob("*/*.txt")) if folder else []
    return paths or missing("the raw SpamAssassin corpus (SPAMWEIR_RAW_MAIL)")


@pytest.fixture(scope="module")
def browser():
    with open_browser(shutil.which("chromium") or missing("Chromium")) as opened:
        yield opened
