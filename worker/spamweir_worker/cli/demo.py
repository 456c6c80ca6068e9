"""`spamweir demo`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from spamweir_worker.cli.file_options import (
    Encoding,
    Format,
    LabelColumn,
    SkipLabels,
    SpamLabels,
    TextColumn,
    read_options,
)
from spamweir_worker.terminal import console, printable


def demo(
    corpus: Annotated[
        Path | None,
        typer.Option(help="Labelled messages to play, in place of the small built-in sample."),
    ] = None,
    once: Annotated[
        bool,
        typer.Option("--once", help="End after one pass, as it does anyway without a terminal."),
    ] = False,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    spam_labels: SpamLabels = None,
    skip_labels: SkipLabels = None,
    file_format: Format = None,
    encoding: Encoding = None,
) -> None:
    """Watch the filter learn from reports, on a real local Kafka, until Ctrl-C."""
    from spamweir.datasets import read_corpus
    from spamweir_worker.dev.demo.schedule import SAMPLE
    from spamweir_worker.dev.demo.show import show

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if corpus:
        options = read_options(
            text_column, file_format, encoding, label_column, spam_labels, skip_labels
        )
        rows, source = read_corpus([corpus], options), printable(corpus.name)
        rows.require_both_labels(source)
    else:
        rows, source = read_corpus([SAMPLE]), "the model-written sample (not a measurement)"
    show(rows, source, once, console())
