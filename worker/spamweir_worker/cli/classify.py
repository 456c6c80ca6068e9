"""`spamweir classify`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from spamweir_worker.cli.collector import collector_paused
from spamweir_worker.cli.file_options import Format, TextColumn, reading_progress
from spamweir_worker.cli.model_option import ModelFile, open_filter
from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import Cluster, ThresholdSettings
from spamweir_worker.terminal import note, progress


@with_settings
@collector_paused()
def classify(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="[FILE]",
            help="CSV, TSV, Excel, JSON Lines, lines of text, mail, a folder, or - for stdin.",
            readable=False,
        ),
    ] = Path("-"),
    *,
    model: ModelFile = None,
    threshold_settings: ThresholdSettings,
    cluster: Cluster,
    text_column: TextColumn = None,
    file_format: Format = None,
) -> None:
    """Print one verdict, as a JSON line, for each row in order."""
    from spamweir.datasets import ReadOptions, read_messages
    from spamweir_worker.cli.verdict_lines import verdict_lines

    spam_filter = open_filter(model, cluster, threshold_settings)
    with reading_progress([file]):
        messages, ids = read_messages(file, ReadOptions(text_column, format=file_format, note=note))
    with progress("Classifying", len(messages), shown=not sys.stdout.isatty()) as advance:
        for count, lines in verdict_lines(spam_filter, messages, ids):
            sys.stdout.buffer.write(lines)
            sys.stdout.buffer.flush()
            advance(count)
