"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from spamweir.errors import UserError


@contextmanager
def atomic_write(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yields a file that replaces `path` if the block succeeds. Raises UserError if it cannot.

    Only its owner may read a `private` file. A device or a pipe is written to, and not replaced.
    """
    try:
        is_stream = path.exists() and not path.is_file()
        with path.open("wb") if is_stream else _replacing(path, private) as file:
            yield file
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def _replacing(path: Path, private: bool) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))  # A symbolic link stays one.
    with tempfile.TemporaryDirectory(prefix=".spamweir-", dir=target.parent) as folder:
        temporary = Path(folder, "new")
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if private:
            temporary.chmod(0o600)
        elif target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
