"""Each loop's sign of life, and what `/healthz` and `/readyz` make of them."""

import logging
import threading
import time
from collections.abc import Iterable

log = logging.getLogger(__name__)

STALLED_SECONDS = 60
STARTING = "starting"
"""The one obstacle that excuses a silence: compiling the kernels may take minutes."""


class Pulse:
    """A loop calls this each time round. The calls return False once the worker is stopping."""

    def __init__(self, name: str, stopping: threading.Event) -> None:
        self.name = name
        self._stopping = stopping
        self.last_beat = time.time()
        self.obstacle: str | None = STARTING
        """Why the loop cannot do its work just now."""
        self._warned_of: str | None = None

    def beat(self, obstacle: str | None = None) -> bool:
        """With no obstacle, the loop is ready."""
        if obstacle is None and self._warned_of:
            log.info("The %s loop is working again", self.name)
            self._warned_of = None
        self.obstacle = obstacle
        return self.rest(0)

    def wait(self, seconds: float, obstacle: str, *, warn: bool = False) -> bool:
        """A warning is logged once, however long its obstacle lasts."""
        if warn and obstacle != self._warned_of:
            log.warning("The %s loop is waiting: %s", self.name, obstacle)
            self._warned_of = obstacle
        self.obstacle = obstacle
        return self.rest(seconds)

    def rest(self, seconds: float) -> bool:
        """A sign of life that leaves the obstacle as it is. Sleeps until time is up, or a stop."""
        self.last_beat = time.time()
        return not (self._stopping.wait(seconds) if seconds else self._stopping.is_set())


class Health:
    def __init__(self, loops: Iterable[str]) -> None:
        self.stopping = threading.Event()
        self.pulses = {name: Pulse(name, self.stopping) for name in loops}

    def stalls(self) -> list[str]:
        """Loops that hang. One that waits for Kafka does not: a restart would not help it."""
        return [
            f"{name}: no progress for {silence:.0f} seconds"
            for name, pulse in self.pulses.items()
            if (silence := time.time() - pulse.last_beat) > STALLED_SECONDS
            and pulse.obstacle != STARTING
        ]

    def obstacles(self) -> list[str]:
        if self.stopping.is_set():
            return ["stopping"]
        waiting = [
            f"{name}: {each.obstacle}" for name, each in self.pulses.items() if each.obstacle
        ]
        return waiting + self.stalls()
