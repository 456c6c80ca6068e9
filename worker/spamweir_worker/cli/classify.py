"""`spamweir classify`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from spamweir_worker.cli.collector import collector_paused
from spamweir_worker.cli.file_options import (
    Encoding,
    Format,
    TextColumn,
    read_options,
    reading_progress,
)
from spamweir_worker.cli.model_option import ModelFile, open_filter
from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import Cluster, ThresholdSettings
from spamweir_worker.terminal import progress


@with_settings
@collector_paused()
def classify(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="[FILE]",
            help="CSV, Excel, JSON Lines, Parquet, text, mail, a folder, zip, or - for stdin.",
            readable=False,
        ),
    ] = Path("-"),
    *,
    model: ModelFile = None,
    threshold_settings: ThresholdSettings,
    cluster: Cluster,
    text_column: TextColumn = None,
    file_format: Format = None,
    encoding: Encoding = None,
) -> None:
    """Print one verdict, as a JSON line, for each row in order."""
    from spamweir.datasets import read_messages
    from spamweir_worker.cli.verdict_lines import verdict_lines

    spam_filter = open_filter(model, cluster, threshold_settings)
    with reading_progress([file]):
        messages, ids = read_messages(file, read_options(text_column, file_format, encoding))
    with progress("Classifying", len(messages), shown=not sys.stdout.isatty()) as advance:
        for count, lines in verdict_lines(spam_filter, messages, ids):
            sys.stdout.buffer.write(lines)
            sys.stdout.buffer.flush()
            advance(count)
