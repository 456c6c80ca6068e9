"""Model files: the entries of a model as plain data, which loads without running code."""

import pickle
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO, NoReturn

import joblib
import msgspec

from spamweir.atomic import atomic_write
from spamweir.errors import UserError
from spamweir.store.lessons import Entry, decode_entry, encode_entry

FORMAT = "spamweir model"
FILE_VERSION = 1
PICKLE_PROTOCOL = 4


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("a model file names no class or function")


def save_model(path: Path, entries: Mapping[bytes, Entry]) -> None:
    """Write the whole file or leave the old one. It holds texts, so only its owner may read it."""
    with atomic_write(path, private=True) as file:
        dump_entries(file, entries)


def dump_entries(file: BinaryIO, entries: Mapping[bytes, Entry]) -> None:
    # One blob, because joblib pickles in Python, object by object.
    packed = msgspec.msgpack.encode({key: encode_entry(entry) for key, entry in entries.items()})
    content = {
        "format": FORMAT,
        "version": FILE_VERSION,
        "entries": packed,
        "crc32": zlib.crc32(packed),
    }
    joblib.dump(content, file, protocol=PICKLE_PROTOCOL)
    file.flush()


def read_entries(path: Path) -> dict[bytes, Entry]:
    """Raises UserError for a file that is unreadable, foreign, damaged or of a newer version."""
    try:
        with path.open("rb") as file:
            return load_entries(file, str(path))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def load_entries(file: BinaryIO, name: str) -> dict[bytes, Entry]:
    """As `read_entries`, but an OSError passes. `name` stands for the file in errors."""
    damaged = UserError(f"{name} is not a spamweir model file, or it is cut short or damaged.")
    try:
        content = _PlainUnpickler(file).load()
    except OSError:
        raise
    except Exception:  # Unpickling garbage can raise nearly anything.
        raise damaged from None

    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise damaged
    version, packed = content.get("version"), content.get("entries")
    if isinstance(version, int) and version > FILE_VERSION:
        raise UserError(
            f"{name} is a version {version} model file, and this spamweir reads up to "
            f"version {FILE_VERSION}: upgrade spamweir."
        )
    if not isinstance(packed, bytes) or content.get("crc32") != zlib.crc32(packed):
        raise damaged
    try:
        values = msgspec.msgpack.decode(packed, type=dict[bytes, bytes])
    except msgspec.DecodeError:
        raise damaged from None
    return {key: decode_entry(value) for key, value in values.items()}
