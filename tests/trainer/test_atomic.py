import os
import stat

import pytest

from spamweir.atomic import atomic_write
from spamweir.errors import UserError


def write(path, **options):
    with atomic_write(path, **options) as file:
        file.write(b"new")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    path.chmod(0o640)
    return path


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(old):
    def interrupted():
        with atomic_write(old) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [each.read_bytes() for each in old.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize(("private", "mode"), [(False, 0o640), (True, 0o600)])
def test_a_link_stays_and_so_do_the_permissions_unless_the_file_is_private(old, private, mode):
    link = old.with_name("link")
    link.symlink_to(old)
    write(link, private=private)
    assert (link.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new", mode)
    assert link.is_symlink()


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"Cannot write .*: Is a directory"):
        write(tmp_path)
