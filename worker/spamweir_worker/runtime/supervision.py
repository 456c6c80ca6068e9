"""Running the loops: reconnect after Kafka's errors, and stop them all after any other."""

import signal
import threading
import time
from collections.abc import Callable, Mapping

from kafka.errors import KafkaError

from spamweir.errors import UserError
from spamweir_worker.kafka.failures import describe, raise_if_final
from spamweir_worker.runtime.health import Health, Pulse
from spamweir_worker.runtime.metrics import Metrics

RETRY_SECONDS = 1
PATIENCE_WITH_A_STALL_SECONDS = 60
PATIENCE_AT_EXIT_SECONDS = 20

Loop = Callable[[Pulse], None]
"""Connects and works until the pulse says stop. If it returns or fails, it is called again."""


def stop_on_signals(health: Health) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        # Setting an event takes a lock that the interrupted thread may hold.
        signal.signal(number, lambda *_: threading.Thread(target=health.stopping.set).start())


def supervise(loops: Mapping[str, Loop], health: Health, metrics: Metrics) -> None:
    """Blocks until the worker is told to stop. Raises the error of a loop that cannot go on."""
    errors: list[Exception] = []

    def keep_running(loop: Loop, pulse: Pulse) -> None:
        pulse.obstacle = "connecting"
        try:
            while pulse.rest(0):
                _attempt(loop, pulse, metrics)
        except Exception as error:
            errors.append(error)
            health.stopping.set()

    threads = [
        threading.Thread(target=keep_running, args=(loop, health.pulses[name]), daemon=True)
        for name, loop in loops.items()
    ]
    for thread in threads:
        thread.start()
    _watch(health)
    deadline = time.monotonic() + PATIENCE_AT_EXIT_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    if errors:
        raise errors[0]


def _attempt(loop: Loop, pulse: Pulse, metrics: Metrics) -> None:
    """Nothing uncommitted outlives an attempt, so the next starts from the committed offsets."""
    try:
        loop(pulse)
    except KafkaError as error:
        raise_if_final(error)
        if pulse.rest(0):
            metrics.failures.labels(pulse.name).inc()
            pulse.wait(RETRY_SECONDS, describe(error), warn=True)


def _watch(health: Health) -> None:
    """Counts checks, not time, so that a process that was merely frozen gets to recover."""
    stalled_checks = 0
    while not health.stopping.wait(1):
        stalls = health.stalls()
        stalled_checks = stalled_checks + 1 if stalls else 0
        if stalled_checks > PATIENCE_WITH_A_STALL_SECONDS:
            raise UserError(f"Giving up, so that a restart can mend it: {'; '.join(stalls)}.")
