"""`spamweir forget`."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from spamweir.errors import UserError
from spamweir_worker.cli.arguments import check_reporter, parse_lesson_id, read_message
from spamweir_worker.cli.options import with_settings
from spamweir_worker.cli.times import parse_time
from spamweir_worker.config.settings import Cluster
from spamweir_worker.terminal import note

if TYPE_CHECKING:
    from spamweir.store.selection import Selection


@with_settings
def forget(
    cluster: Cluster,
    *,
    reporter: Annotated[str | None, typer.Option(help="Forget this user's reports.")] = None,
    anonymous: Annotated[
        bool, typer.Option("--anonymous", help="Forget the reports that name no reporter.")
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Forget users' reports since 2027-01-31T09:00, or of the last 90m, 6h or 2d.",
        ),
    ] = None,
    include_operator: Annotated[
        bool,
        typer.Option("--include-operator", help="With --since, forget your labels and seeds too."),
    ] = False,
    text: Annotated[
        str | None, typer.Option(help="Erase this message for good. - reads it from stdin.")
    ] = None,
    lesson: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The same, by its id in spamweir model lessons."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first on a terminal.")] = False,
) -> None:
    """Undo what users' reports taught, or erase one message from the model."""
    check_reporter(reporter)
    names_reports = reporter is not None or anonymous or since is not None
    if names_reports + (text is not None) + (lesson is not None) != 1:
        raise UserError("Give --text, or --lesson, or any of --reporter, --anonymous and --since.")
    if reporter is not None and anonymous:
        raise UserError("Give --reporter or --anonymous, not both.")
    if include_operator and (since is None or reporter is not None or anonymous):
        raise UserError("--include-operator goes with --since alone.")

    if text is not None:
        _erase(cluster, read_message(text, "The message to erase"), dry_run=dry_run)
    elif lesson is not None:
        _erase(cluster, parse_lesson_id(lesson), dry_run=dry_run)
    else:
        start = None if since is None else parse_time(since)
        from spamweir.store.selection import Selection

        selection = Selection(reporter, anonymous, start, include_operator)
        asks = (since is not None or anonymous) and not yes and sys.stdin.isatty()
        _forget(cluster, selection, dry_run=dry_run, asks=asks)


def _forget(cluster: Cluster, selection: "Selection", *, dry_run: bool, asks: bool) -> None:
    from spamweir_worker.client.forgetting import forget_reports

    if dry_run:
        print(_preview(cluster, selection))
        return
    if asks and not _confirmed(_preview(cluster, selection)):
        raise UserError("Nothing was forgotten.")
    print(f"Forgot {forget_reports(cluster, selection):,} reports.")


def _preview(cluster: Cluster, selection: "Selection") -> str:
    from spamweir_worker.client.live import read_model, stored_reports

    entries = read_model(cluster).entries
    origins = Counter(report.origin for report in stored_reports(entries, selection.covers))
    return (
        f"This would forget {origins.total():,} of {len(stored_reports(entries)):,} reports: "
        f"{origins['user']:,} from users, {origins['operator']:,} of your labels and "
        f"{origins['seed']:,} seeds. No restore brings the users' reports back."
    )


def _confirmed(preview: str) -> bool:
    try:
        return typer.confirm(f"{preview}\nForget them?", err=True)
    except typer.Abort:
        return False


def _erase(cluster: Cluster, text_or_key: str | bytes, *, dry_run: bool) -> None:
    from spamweir_worker.client.forgetting import erase, find_lesson, find_text

    if isinstance(text_or_key, str):
        erasure = find_text(cluster, text_or_key)
    else:
        erasure = find_lesson(cluster, text_or_key)
    if not dry_run:
        erase(cluster, erasure)
    found = f"{erasure.reports:,} reports and {erasure.samples:,} traffic samples"
    print(f"This would erase {found}." if dry_run else f"Erased {found}.")
    if not erasure.reports:
        note("No lesson had exactly that text. spamweir model lessons --grep finds similar ones.")
