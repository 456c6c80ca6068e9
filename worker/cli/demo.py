"""`spamweir demo`."""

import signal
from pathlib import Path
from typing import Annotated

import typer


def demo(
    corpus: Annotated[
        Path | None,
        typer.Option(help="Labelled messages to play, in place of the small built-in sample."),
    ] = None,
    once: Annotated[
        bool,
        typer.Option("--once", help="End after one pass, as it does anyway without a terminal."),
    ] = False,
) -> None:
    """Watch the filter learn from reports, on a real local Kafka, until Ctrl-C."""
    from rich.console import Console

    from worker.demo.show import show

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    show(corpus, once, Console(highlight=False))
