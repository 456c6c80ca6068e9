"""Running the loops: reconnect after Kafka's errors, and stop them all after any other."""

import signal
import threading
import time
from collections.abc import Callable, Mapping

from kafka.errors import KafkaError

from spamweir.errors import UserError
from spamweir_worker.kafka.failures import ClockError, describe, raise_if_fatal
from spamweir_worker.runtime.health import Health, Heartbeat
from spamweir_worker.runtime.metrics import Metrics

RETRY_SECONDS = 1
CLOCK_RETRY_SECONDS = 15
"""Long enough for other replicas to take over the partitions that this one cannot serve."""
MAX_STALLED_CHECKS = 60
EXIT_TIMEOUT_SECONDS = 20

Loop = Callable[[Heartbeat], None]
"""Connects and works until the worker stops. If it returns or Kafka fails, it is called again."""


def stop_on_signals(health: Health) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        # Setting an event takes a lock that the interrupted thread may hold.
        signal.signal(number, lambda *_: threading.Thread(target=health.stopping.set).start())


def supervise(loops: Mapping[str, Loop], health: Health, metrics: Metrics) -> None:
    """Blocks until the worker is told to stop. Raises the error of a loop that cannot go on."""
    errors: list[Exception] = []

    def keep_running(loop: Loop, heartbeat: Heartbeat) -> None:
        heartbeat.not_ready_reason = "connecting"
        try:
            while heartbeat.keep_alive():
                _attempt(loop, heartbeat, metrics)
        except Exception as error:
            errors.append(error)
            health.stopping.set()

    threads = [
        threading.Thread(target=keep_running, args=(loop, health.heartbeats[name]), daemon=True)
        for name, loop in loops.items()
    ]
    for thread in threads:
        thread.start()
    _watch(health)
    deadline = time.monotonic() + EXIT_TIMEOUT_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    if errors:
        raise errors[0]


def _attempt(loop: Loop, heartbeat: Heartbeat, metrics: Metrics) -> None:
    """Run the loop once. After a retriable error, the next one starts at the committed offsets."""
    try:
        loop(heartbeat)
    except KafkaError as error:
        raise_if_fatal(error)
        if heartbeat.keep_alive():
            metrics.failures.labels(heartbeat.name).inc()
            pause = CLOCK_RETRY_SECONDS if isinstance(error, ClockError) else RETRY_SECONDS
            heartbeat.wait(pause, describe(error), warn=True)


def _watch(health: Health) -> None:
    """Blocks until the worker stops. Raises UserError if a loop stays stalled.

    It counts checks instead of elapsed time, so that a process that was only frozen can recover.
    """
    stalled_checks = 0
    while not health.stopping.wait(1):
        stalls = health.stalls()
        stalled_checks = stalled_checks + 1 if stalls else 0
        if stalled_checks > MAX_STALLED_CHECKS:
            raise UserError(f"Giving up, so that a restart can mend it: {'; '.join(stalls)}.")
