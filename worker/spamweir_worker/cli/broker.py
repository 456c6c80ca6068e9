"""`spamweir broker`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer


def broker(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 9092,
    data_dir: Annotated[
        Path | None,
        typer.Option(help="Keep topics in this folder. Without it they go when the broker stops."),
    ] = None,
) -> None:
    """Run a real single-node Apache Kafka on loopback, until Ctrl-C."""
    from spamweir_worker.dev.broker import LocalBroker

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), LocalBroker(port, data_dir, full_speed=True) as kafka:
        typer.echo(f"Kafka is ready at {kafka.address}")
        kafka.serve()
