"""`spamweir demo`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from spamweir_worker.cli.file_options import Format, LabelColumn, SpamLabels, TextColumn
from spamweir_worker.terminal import console, note, printable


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
    file_format: Format = None,
) -> None:
    """Watch the filter learn from reports, on a real local Kafka, until Ctrl-C."""
    from spamweir.datasets import ReadOptions, read_corpus
    from spamweir_worker.dev.demo.schedule import SAMPLE
    from spamweir_worker.dev.demo.show import show

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if corpus:
        options = ReadOptions(
            text_column, label_column, tuple(spam_labels or ()), file_format, note=note
        )
        rows, source = read_corpus([corpus], options), printable(corpus.name)
        rows.require_both_labels(source)
    else:
        rows, source = read_corpus([SAMPLE]), "the model-written sample (not a measurement)"
    show(rows, source, once, console())
