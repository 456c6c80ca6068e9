"""Reads a stream of bytes that comes in pieces of any size."""

from collections.abc import Iterator

from kafka.errors import CorruptRecordError


class PieceReader:
    """Holds only the bytes that were asked for, and the rest of their last piece."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._ahead = b""
        self.position = 0
        """How many bytes have been read or skipped."""

    def peek(self, size: int) -> bytes:
        """At least `size` of the next bytes, or else all that are left."""
        parts, held = [self._ahead], len(self._ahead)
        while held < size and (piece := next(self._pieces, b"")):
            parts.append(piece)
            held += len(piece)
        self._ahead = b"".join(parts)
        return self._ahead

    def read(self, size: int) -> bytes:
        """Raises CorruptRecordError if the stream ends first."""
        return b"".join(self._take(size))

    def skip(self, size: int) -> None:
        """Like `read`, and keeps nothing."""
        for _ in self._take(size):
            pass

    def _take(self, size: int) -> Iterator[bytes]:
        self.position += size
        while size > len(self._ahead):
            size -= len(self._ahead)
            yield self._ahead
            self._ahead = next(self._pieces, b"")
            if not self._ahead:
                raise CorruptRecordError("a record batch ends inside a record")
        last, self._ahead = self._ahead[:size], self._ahead[size:]
        yield last
