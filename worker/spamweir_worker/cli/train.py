"""`spamweir train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spamweir.errors import UserError
from spamweir_worker.cli.collector import collector_paused
from spamweir_worker.cli.file_options import (
    Encoding,
    Files,
    Format,
    LabelColumn,
    SkipLabels,
    SpamLabels,
    TextColumn,
    read_options,
    reading_progress,
    require_safe_output,
)
from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import Cluster
from spamweir_worker.terminal import note, printable, progress

if TYPE_CHECKING:
    from spamweir.datasets import Corpus


@with_settings
@collector_paused()
def train(
    files: Files,
    *,
    out: Annotated[Path | None, typer.Option(metavar="MODEL", help="Write a model file.")] = None,
    publish: Annotated[
        bool, typer.Option("--publish", help="Teach the live model, and wait until it has learned.")
    ] = False,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    spam_labels: SpamLabels = None,
    skip_labels: SkipLabels = None,
    file_format: Format = None,
    encoding: Encoding = None,
    cluster: Cluster,
) -> None:
    """Learn labelled messages, into a model file or the live model."""
    from spamweir.datasets import read_corpus

    if publish == (out is not None):
        raise UserError("Give either --out MODEL or --publish.")
    require_safe_output(out, files)
    options = read_options(
        text_column, file_format, encoding, label_column, spam_labels, skip_labels
    )
    with reading_progress(files):
        corpus = read_corpus(files, options)
    if out is None:
        _publish(corpus, cluster)
    else:
        _write_model(corpus, out)


def _publish(corpus: "Corpus", cluster: Cluster) -> None:
    from spamweir_worker.client.sending import publish_labels

    with progress("Teaching", len(corpus)) as advance:
        sent = publish_labels(cluster, corpus.messages, corpus.is_spam.tolist(), advance)
    _note_skipped(len(corpus) - sent)
    typer.echo(f"The live model has learned {sent:,} rows.")


def _write_model(corpus: "Corpus", out: Path) -> None:
    from spamweir import SpamFilter

    corpus.require_both_labels("these rows")
    with progress("Training", len(corpus)) as advance:
        fitted = SpamFilter().fit(corpus.messages, corpus.is_spam, advance)
    _note_skipped(fitted.n_skipped_)
    if dropped := fitted.n_dropped_:
        note(f"Rows over the model's cap, left out as those that teach least: {dropped:,}")
    if not fitted.trained:
        note("These rows teach too little of spam or of ham, so every verdict will be unsure.")
    fitted.save(out)
    typer.echo(f"Wrote {len(fitted.store_.entries):,} lessons to {printable(str(out))}")


def _note_skipped(count: int) -> None:
    if count:
        note(f"Rows skipped as blank, or repeated by a later row: {count:,}")
