"""`spamweir model`: look at the live model, accept held reports, back it up and roll it back."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from spamweir.errors import UserError
from spamweir.reports import Label
from spamweir_worker.cli.arguments import check_reporter, lesson_id
from spamweir_worker.cli.excerpts import excerpt
from spamweir_worker.cli.file_options import require_safe_output
from spamweir_worker.cli.options import with_settings
from spamweir_worker.cli.times import format_time
from spamweir_worker.config.settings import Cluster
from spamweir_worker.control import Accept
from spamweir_worker.terminal import note, printable

if TYPE_CHECKING:
    from spamweir.store.lessons import Vote

model = typer.Typer(help="Inspect, back up and roll back the live model.", no_args_is_help=True)

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A path, or - for a pipe.")]

STANDARD_STREAM = Path("-")
ANONYMOUS = "(anonymous)"
SHOWN_REPORTERS = 5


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
        "Threshold": log.threshold.describe(),
        "Lessons": _listed({label: f"{count:,}" for label, count in summary.lessons.items()}),
        "Weight": _listed({label: f"{weight:,.1f}" for label, weight in summary.weights.items()}),
        "Decided by": _listed({who: f"{count:,}" for who, count in summary.origins.items()}),
        "Counterweight": f"{summary.traffic_messages:,} unreported messages, "
        f"weight {summary.traffic_weight:,.1f}",
        "Reporters": f"{summary.reporters:,}",
        "Taught most": _listed({who: f"{weight:.1f}" for who, weight in summary.top_reporters}),
        "Held reports": _held_by(summary.held),
        "Oldest report": "none" if summary.oldest is None else format_time(summary.oldest),
        "Newest report": "none" if summary.newest is None else format_time(summary.newest),
    }
    for name, value in lines.items():
        print(f"{name:<15}{printable(value)}")


@model.command()
@with_settings
def lessons(
    cluster: Cluster,
    *,
    grep: Annotated[
        str, typer.Option(metavar="TEXT", help="Only those that contain this, in any letter case.")
    ] = "",
    label: Annotated[Label | None, typer.Option(help="Only those reported as this.")] = None,
    origin: Annotated[
        Literal["user", "operator", "seed"] | None,
        typer.Option(help="Only those reported by users, by you or in a training file."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON lines, with whole texts and every report.")
    ] = False,
) -> None:
    """List the live model's lessons, held ones too, the most recently reported first."""
    from spamweir.store.search import search_lessons
    from spamweir_worker.client.live import read_model

    found = search_lessons(read_model(cluster).entries, grep, label, origin)
    for key, lesson, latest in found:
        if as_json:
            votes = [msgspec.structs.asdict(vote) for vote in lesson.votes]
            fields = msgspec.structs.asdict(lesson) | {"votes": votes}
            print(json.dumps({"id": lesson_id(key)} | fields))
        else:
            typer.echo(
                printable(f"{lesson_id(key)}  {_described(latest)}  {excerpt(lesson.text, grep)}")
            )
    if not found:
        note("No lesson matches.")


@model.command()
@with_settings
def held(cluster: Cluster) -> None:
    """List the reports that were held back as harmful, the newest first."""
    from spamweir_worker.client.held import held_reports
    from spamweir_worker.client.live import read_model

    reports = held_reports(read_model(cluster).entries)
    for _, text, vote in reports:
        typer.echo(printable(f"{_described(vote)}  {excerpt(text)}"))
    if not reports:
        note("No reports are held.")


@model.command()
@with_settings
def accept(
    cluster: Cluster,
    reporter: Annotated[str | None, typer.Option(help="Accept this user's held reports.")] = None,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Accept those that name no reporter.")
    ] = False,
    everyone: Annotated[bool, typer.Option("--all", help="Accept every held report.")] = False,
) -> None:
    """Learn held reports, whatever their harm, and wait until that is done."""
    check_reporter(reporter)
    if (reporter is not None) + anonymous + everyone != 1:
        raise UserError("Give one of --reporter, --anonymous and --all.")
    from spamweir_worker.client.held import accept_held

    print(f"Accepted {accept_held(cluster, Accept(reporter, anonymous)):,} reports.")


@model.command()
@with_settings
def export(cluster: Cluster, file: FileArgument) -> None:
    """Write the live model to a model file. It holds the text of reported messages."""
    if file != STANDARD_STREAM:
        require_safe_output(file, [])
    elif sys.stdout.isatty():
        raise UserError("A model file is binary: send it to a file or a pipe, not to a terminal.")
    from spamweir.store.lessons import lessons_in
    from spamweir.store.model_files import dump_entries, save_model
    from spamweir_worker.client.live import read_model

    log = read_model(cluster)
    lessons = len(lessons_in(log.entries))
    summary = f"Wrote the model at position {log.position}, with {lessons:,} lessons,"
    if file == STANDARD_STREAM:
        dump_entries(sys.stdout.buffer, log.entries)
        note(f"{summary} to standard output")
    elif not lessons and file.exists():  # A scheduled backup may run just after the model was lost.
        raise UserError(f"The live model has no lessons, so {file} is left as it is.")
    else:
        save_model(file, log.entries)
        print(printable(f"{summary} to {file}"))


@model.command()
@with_settings
def restore(cluster: Cluster, file: FileArgument) -> None:
    """Replace the live model with a model file, on every replica and in one step."""
    from spamweir.store.model_files import load_entries, read_entries
    from spamweir_worker.client.restoring import restore_checked

    name = "standard input" if file == STANDARD_STREAM else str(file)
    entries = (
        load_entries(sys.stdin.buffer, name) if file == STANDARD_STREAM else read_entries(file)
    )
    restored, left_out, removed = restore_checked(cluster, entries)
    print(printable(f"The live model is now that of {name}"))
    print(f"Restored {restored:,} reports, and removed {removed:,} that the file lacks.")
    if left_out:
        print(
            f"Left out {left_out:,} of its {restored + left_out:,} reports: "
            "those undone by spamweir forget, or beyond --max-lessons."
        )


def _described(vote: "Vote") -> str:
    who = vote.reporter or (ANONYMOUS if vote.origin == "user" else f"({vote.origin})")
    return f"{who:<16}  {vote.label:<4}  {format_time(vote.learned_at)}"


def _held_by(counts: list[tuple[str | None, int]]) -> str:
    if not counts:
        return "none"
    named = [f"{who or ANONYMOUS} {count:,}" for who, count in counts[:SHOWN_REPORTERS]]
    if others := counts[SHOWN_REPORTERS:]:
        named.append(f"others {sum(count for _, count in others):,}")
    return f"{sum(count for _, count in counts):,}: {', '.join(named)}"


def _listed(values: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items()) or "none"
