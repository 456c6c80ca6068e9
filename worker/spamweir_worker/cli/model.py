"""`spamweir model`: look at the live model, back it up and roll it back."""

from pathlib import Path
from typing import Annotated

import typer

from spamweir_worker.cli.file_options import require_safe_output
from spamweir_worker.cli.options import with_settings
from spamweir_worker.cli.times import format_time
from spamweir_worker.config.settings import Cluster
from spamweir_worker.terminal import printable

model = typer.Typer(help="Inspect, back up and roll back the live model.", no_args_is_help=True)

FileArgument = Annotated[Path, typer.Argument(metavar="FILE")]


@model.command()
@with_settings
def info(cluster: Cluster) -> None:
    """Show what the live model has learned, and from whom."""
    from spamweir.store.lesson_store import LessonStore
    from spamweir.store.summary import summarise
    from spamweir_worker.client.live import read_model

    log = read_model(cluster)
    store = LessonStore(log.entries.items())
    summary = summarise(store)
    lines = {
        "Position": f"{log.position} in {cluster.model_topic}",
        "Trained": "yes" if store.model.scorer().trained else "no: every verdict is unsure",
        "Lessons": _listed({label: f"{count:,}" for label, count in summary.lessons.items()}),
        "Weight": _listed({label: f"{weight:,.1f}" for label, weight in summary.weights.items()}),
        "Decided by": _listed({who: f"{count:,}" for who, count in summary.origins.items()}),
        "Counterweight": f"{summary.traffic_messages:,} unreported messages, "
        f"weight {summary.traffic_weight:,.1f}",
        "Reporters": f"{summary.reporters:,}",
        "Taught most": _listed({who: f"{weight:.1f}" for who, weight in summary.top_reporters}),
        "Oldest report": "none" if summary.oldest is None else format_time(summary.oldest),
        "Newest report": "none" if summary.newest is None else format_time(summary.newest),
    }
    for name, value in lines.items():
        print(f"{name:<15}{printable(value)}")


@model.command()
@with_settings
def export(cluster: Cluster, file: FileArgument) -> None:
    """Write the live model to a model file. It holds the text of reported messages."""
    require_safe_output(file, [])
    from spamweir.store.model_files import save_model
    from spamweir_worker.client.live import read_model

    log = read_model(cluster)
    save_model(file, log.entries)
    print(printable(f"Wrote the model at position {log.position} to {file}"))


@model.command()
@with_settings
def restore(cluster: Cluster, file: FileArgument) -> None:
    """Replace the live model with a model file, on every replica and in one step."""
    from spamweir.store.model_files import read_entries
    from spamweir_worker.client.live import read_model, stored_reports
    from spamweir_worker.client.sending import restore_model

    entries = read_entries(file)
    restore_model(cluster, entries)
    offered = stored_reports(entries)
    print(printable(f"The live model is now that of {file}"))
    if left_out := offered - stored_reports(read_model(cluster).entries):
        print(
            f"Left out {len(left_out):,} of its {len(offered):,} reports: "
            "those undone by spamweir forget, or beyond --max-lessons."
        )


def _listed(values: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items()) or "none"
