"""Each loop's heartbeat, and the answers of `/healthz` and `/readyz` that follow from them."""

import logging
import threading
import time
from collections.abc import Iterable

log = logging.getLogger(__name__)

STALLED_SECONDS = 60
STARTING = "starting"
"""A loop with this reason never counts as stalled: compiling the kernels may take minutes."""


class Heartbeat:
    """One loop's liveness and readiness. The loop calls one of the methods in each iteration.

    Every method records progress, and returns False once the worker is stopping.
    """

    def __init__(self, name: str, stopping: threading.Event) -> None:
        self.name = name
        self._stopping = stopping
        self.last_beat = time.time()
        self.not_ready_reason: str | None = STARTING
        """Why the loop cannot do its work just now."""
        self._warned_of: str | None = None

    def beat(self, not_ready_reason: str | None = None) -> bool:
        """Set the loop's readiness: it is ready unless a reason is given."""
        if not_ready_reason is None and self._warned_of:
            log.info("The %s loop is working again", self.name)
            self._warned_of = None
        self.not_ready_reason = not_ready_reason
        return self.keep_alive()

    def wait(self, seconds: float, not_ready_reason: str, *, warn: bool = False) -> bool:
        """Mark the loop as not ready, and sleep. `warn` logs the reason, once while it lasts."""
        if warn and not_ready_reason != self._warned_of:
            log.warning("The %s loop is waiting: %s", self.name, not_ready_reason)
            self._warned_of = not_ready_reason
        self.not_ready_reason = not_ready_reason
        return self.sleep(seconds)

    def keep_alive(self) -> bool:
        """Record progress, and leave readiness as it is."""
        return self.sleep(0)

    def sleep(self, seconds: float) -> bool:
        """Like `keep_alive`, but blocks for `seconds` or until the worker is told to stop."""
        self.last_beat = time.time()
        return not (self._stopping.wait(seconds) if seconds else self._stopping.is_set())


class Health:
    def __init__(self, loops: Iterable[str], timeout_scale: float = 1) -> None:
        self._stalled_seconds = STALLED_SECONDS * timeout_scale
        self.stopping = threading.Event()
        self.heartbeats = {name: Heartbeat(name, self.stopping) for name in loops}

    def stalls(self) -> list[str]:
        """A line for each hung loop. Waiting for Kafka is no hang: a restart would not help."""
        return [
            f"{name}: no progress for {silence:.0f} seconds"
            for name, heartbeat in self.heartbeats.items()
            if (silence := time.time() - heartbeat.last_beat) > self._stalled_seconds
            and heartbeat.not_ready_reason != STARTING
        ]

    def not_ready_reasons(self) -> list[str]:
        """The lines of `/readyz`. The replica is ready when there are none."""
        if self.stopping.is_set():
            return ["stopping"]
        waiting = [
            f"{name}: {each.not_ready_reason}"
            for name, each in self.heartbeats.items()
            if each.not_ready_reason
        ]
        return waiting + self.stalls()
