"""A child process that cannot outlive its owner, even if the owner gets SIGKILL.

This file also runs as a script, the watchdog, which starts the child. It reads a pipe from the
owner: each byte is a signal to pass on, and the end of the pipe means that the owner is gone.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path


class OwnedProcess:
    """Runs `command` out of reach of the terminal's Ctrl-C, so that its owner stops it in order.

    Output goes to `log`. If the owner dies first, the process is killed and `scratch` is removed.
    """

    def __init__(
        self,
        command: Sequence[str],
        *,
        log: Path,
        scratch: Path,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        with log.open("wb") as output:
            self._watchdog = subprocess.Popen(
                [sys.executable, "-I", "-S", __file__, scratch, *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                bufsize=0,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )

    @property
    def running(self) -> bool:
        return self._watchdog.poll() is None

    def send_signal(self, number: signal.Signals) -> None:
        if self._watchdog.stdin and self.running:
            with suppress(BrokenPipeError):
                self._watchdog.stdin.write(bytes([number]))

    def wait(self) -> int:
        """Blocks until the process ends, and returns its exit status."""
        return self._watchdog.wait()

    def stop(self, timeout: float = 30) -> None:
        """Sends SIGTERM, then SIGKILL after `timeout` seconds. Returns once it has ended."""
        self.send_signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self._watchdog.wait(timeout)
        self.kill()

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        self.wait()
        if self._watchdog.stdin:
            self._watchdog.stdin.close()


def _run_watchdog(scratch: str, command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    orphaned = threading.Event()

    def relay() -> None:
        while number := os.read(sys.stdin.fileno(), 1):
            child.send_signal(number[0])
        orphaned.set()
        child.kill()

    threading.Thread(target=relay, daemon=True).start()
    status = child.wait()
    if orphaned.is_set():
        shutil.rmtree(scratch, ignore_errors=True)
    return status


if __name__ == "__main__":
    sys.exit(_run_watchdog(sys.argv[1], sys.argv[2:]))
