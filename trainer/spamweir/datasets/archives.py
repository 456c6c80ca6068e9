"""gzip and zip, unpacked in memory up to a limit."""

import io
import lzma
import zlib
from gzip import GzipFile
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from spamweir.errors import UserError

MAX_UNPACKED_BYTES = 1_000_000_000
_DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)


def require_within_limit(name: object, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UserError(f"{name} unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Split it up.")


def gunzip(path: Path, data: bytes) -> bytes:
    """`data` unpacked if it is gzip, and else as it is."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with GzipFile(fileobj=io.BytesIO(data)) as file:
            require_within_limit(path, file.seek(MAX_UNPACKED_BYTES + 1))  # Seeking keeps nothing.
            file.rewind()
            return file.read()
    except _DAMAGE as error:
        raise UserError(f"{path} cannot be opened as gzip: {error}.") from None


def unzip(path: Path, data: bytes) -> dict[Path, bytes] | None:
    """The files, with paths as if `path` were a folder. None for a zip that is an Office file."""
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            files = [each for each in archive.infolist() if not each.is_dir()]
            require_within_limit(path, sum(each.file_size for each in files))
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return None
            paths = (Path(path, *each.filename.replace("\\", "/").split("/")) for each in files)
            contents = (archive.open(each.filename).read(each.file_size) for each in files)
            return dict(zip(paths, contents, strict=True))
    except _DAMAGE as error:
        raise UserError(f"{path} cannot be opened as a workbook or zip file: {error}.") from None
