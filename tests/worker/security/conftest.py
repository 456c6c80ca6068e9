import pytest

from tests.worker.security.acls import Guarded
from tests.worker.security.secured import Secured


@pytest.fixture(scope="session")
def secured(tmp_path_factory):
    with Secured(tmp_path_factory.mktemp("secured")) as running:
        yield running


@pytest.fixture
def guarded(secured, tmp_path):
    with Guarded(secured, tmp_path) as fresh:
        yield fresh
