"""What happens when standard input, output or error is closed, or on a full disk."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from spamweir.errors import UserError

CLOSED_PIPE_STATUS = 141
"""What a shell reports for a program that SIGPIPE has ended."""


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Inside, a failed write of results raises UserError, or exits quietly if a pipe was closed.

    Notes and logs that cannot be written are dropped. Standard output is closed at the end.
    """
    # A closed descriptor would go to the next file or socket. The null device takes its place,
    # opened the wrong way round so that a command fails only if it uses the stream.
    sys.stdin = sys.stdin or open(os.open(os.devnull, os.O_WRONLY))  # noqa: PTH123, SIM115
    sys.stdout = _Results.wrap(sys.stdout or _unwritable())
    sys.stderr = _Notes.wrap(sys.stderr or _unwritable())
    with closing(sys.stdout):  # Or the last write would fail as Python exits, past all handlers.
        yield


def _unwritable() -> io.TextIOWrapper:
    return open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: PTH123


class _Output(io.RawIOBase):
    """Stands below a stream's buffer, and so sees the writes of `print`, Typer and Rich alike."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._raw = getattr(stream.buffer, "raw", stream.buffer)  # `python -u` has no buffer.

    @classmethod
    def wrap(cls, stream: Any) -> io.TextIOWrapper:
        return io.TextIOWrapper(
            io.BufferedWriter(cls(stream)),
            stream.encoding,
            errors="backslashreplace",
            line_buffering=stream.line_buffering or stream.write_through,
        )

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return bool(self._raw.isatty())

    def fileno(self) -> int:
        return int(self._raw.fileno())


class _Results(_Output):
    def write(self, data: Any) -> Any:
        try:
            return self._raw.write(data)
        except BrokenPipeError:
            sys.exit(CLOSED_PIPE_STATUS)
        except OSError as error:
            cause = "it is closed" if error.errno == errno.EBADF else error.strerror
            raise UserError(f"Cannot write to standard output: {cause}.") from None


class _Notes(_Output):
    def write(self, data: Any) -> Any:
        try:
            return self._raw.write(data)
        except OSError:
            return len(data)
