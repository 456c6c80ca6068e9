import pytest

from tests.worker.security.secured import Secured


@pytest.fixture(scope="session")
def secured(tmp_path_factory):
    with Secured(tmp_path_factory.mktemp("secured")) as running:
        yield running
