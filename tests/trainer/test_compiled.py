import os
import resource
import subprocess
import sys

import pytest

from spamweir.compiled.cache import KEEP_SECONDS

SOURCES = {
    "__init__": "",
    "unrelated": "",
    "constants": "FACTOR = 2",
    "callee": """
from spamweir.compiled import kernel
from toy.constants import FACTOR
@kernel
def scale(number): return FACTOR * number
""",
    "caller": """
from spamweir.compiled import kernel
from toy import callee
@kernel
def answer(): return callee.scale(10)
""",
}
PROGRAM = "from toy.caller import answer; print(answer(), len(answer.stats.cache_hits))"
COMPILED, CACHED = 0, 1


class Install:
    """A package whose kernel calls one in a second file, which reads a constant from a third."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        (folder / "toy").mkdir()
        for name, source in SOURCES.items():
            self.write(name, source)

    def write(self, name, source):
        (self.folder / "toy" / f"{name}.py").write_text(source)

    def run(self, preexec_fn=None, **variables):
        """The kernel's answer, and whether it came from the cache."""
        env = os.environ | {"NUMBA_CACHE_DIR": str(self.cache)} | variables
        command = [sys.executable, "-B", "-c", PROGRAM]
        said = subprocess.check_output(command, cwd=self.folder, env=env, preexec_fn=preexec_fn)
        return tuple(map(int, said.split()))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_upgrade_compiles_again_only_if_it_touches_what_a_kernel_uses(install):
    assert install.run() == (20, COMPILED)
    install.write("unrelated", "NEW = True")
    assert install.run() == (20, CACHED)
    install.write("callee", SOURCES["callee"].replace("*", "+"))
    assert install.run() == (12, COMPILED)

    first = min(install.cache.glob("toy.caller/*"), key=lambda each: each.stat().st_mtime)
    os.utime(first, (0, first.stat().st_mtime - KEEP_SECONDS))
    install.write("constants", "FACTOR = 3")
    assert install.run() == (13, COMPILED)
    assert not first.exists()
    assert len(list(install.cache.glob("toy.caller/*"))) == 2


def test_without_a_home_kernels_go_to_a_temporary_folder_that_is_private(install):
    nowhere = f"{os.devnull}/nowhere"  # Not even root can write here.
    homeless = dict.fromkeys(["NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"], nowhere)
    homeless["TMPDIR"] = str(install.folder)
    assert install.run(**homeless) == (20, COMPILED)
    assert install.run(**homeless) == (20, CACHED)

    (temporary,) = install.folder.glob("spamweir-kernels-*")
    temporary.chmod(0o777)
    assert install.run(**homeless) == (20, COMPILED)


def test_a_full_disk_or_a_damaged_cache_only_costs_a_compilation(install):
    def with_room_for_an_index_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert install.run(with_room_for_an_index_only) == (20, COMPILED)
    assert not list(install.cache.rglob("*.nbc"))
    (index,) = install.cache.glob("toy.caller/*/*.nbi")
    index.write_bytes(b"")
    assert install.run() == (20, COMPILED)
    assert install.run() == (20, CACHED)
