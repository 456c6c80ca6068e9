"""Where compiled kernels are kept, and when they are out of date.

A kernel's machine code holds the kernels that it calls and the constants that it reads, but Numba's
own cache watches only the kernel's file. So each module's kernels go in a folder that is named for
the source of that module and of all that it imports from spamweir.
"""

import ast
import hashlib
import os
import pickle
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, Self, cast

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from platformdirs import user_cache_path

KEEP_SECONDS = 30 * 24 * 3600
"""How long the kernels of other sources are kept: another install may be using them."""


def enable_caching(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Cache what `dispatcher` compiles from `function`, if any folder will do."""
    if _folder(function.__module__):
        dispatcher._cache = _Cache(function)


class _Locator:
    """What Numba asks about where a function is cached."""

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        self._py_file = source
        self._line = function.__code__.co_firstlineno
        self._folder = cast(Path, _folder(function.__module__))

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> Self:
        return cls(function, source)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return str(self._line)

    def ensure_cache_path(self) -> None:
        if not self._folder.is_dir():
            self._folder.mkdir(parents=True, exist_ok=True)
            for other in self._folder.parent.iterdir():
                if other.stat().st_mtime < time.time() - KEEP_SECONDS:
                    shutil.rmtree(other, ignore_errors=True)


class _Cache(FunctionCache):
    """A full disk or a damaged file costs a compilation, and is no error."""

    class _impl_class(CompileResultCacheImpl):  # noqa: N801, since the name is Numba's
        _locator_classes = (_Locator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, compiled)


@cache
def _folder(module: str) -> Path | None:
    """The first that holds the module's kernels, even if it is read-only, or can be written."""
    for root in _roots():
        # A new stamp alone would not do: Numba saves it before it replaces the old machine code.
        folder = root.absolute() / module / _digest(module)
        with suppress(OSError):
            if not folder.is_dir():
                root.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=root).close()
            return folder
    return None


def _roots() -> Iterator[Path]:
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR)
    with suppress(RuntimeError):  # The user has no home.
        yield user_cache_path("spamweir") / "kernels"
    with suppress(OSError):
        temporary = Path(tempfile.gettempdir(), f"spamweir-kernels-{os.getuid()}")
        temporary.mkdir(mode=0o700, exist_ok=True)
        found = temporary.lstat()
        # Whoever can write here can make us run any code.
        if found.st_uid == os.getuid() and found.st_mode & (stat.S_IWGRP | stat.S_IWOTH) == 0:
            yield temporary


@cache
def _digest(module: str) -> str:
    """A hash of all that the machine code of the module's kernels is made from."""
    own_packages = ("spamweir", module.partition(".")[0])
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources and name.partition(".")[0] in own_packages:
            sources[name], imported = _read(name)
            waiting += imported
    compiler = numba.__version__, np.__version__, numba.config.BOUNDSCHECK
    return hashlib.sha256(repr((compiler, sorted(sources.items()))).encode()).hexdigest()[:32]


@cache
def _read(name: str) -> tuple[bytes, list[str]]:
    """The hash of a loaded module's source, and the modules that it imports at its top level."""
    module: Any = sys.modules[name]
    source = module.__spec__.loader.get_data(module.__file__)  # It may be in a zip file.
    names = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            names += [each.name for each in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            origin = "." * statement.level + (statement.module or "")
            origin = resolve_name(origin, module.__package__)
            names += [origin, *(f"{origin}.{each.name}" for each in statement.names)]
    return hashlib.sha256(source).digest(), [each for each in names if each in sys.modules]
