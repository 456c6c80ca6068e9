"""`spamweir report` and `spamweir forget`."""

import sys
from typing import Annotated

import typer

from spamweir.errors import UserError
from spamweir.reports import ReportLabel
from spamweir_worker.cli.options import with_settings
from spamweir_worker.cli.times import parse_time
from spamweir_worker.config.settings import Cluster
from spamweir_worker.learn.control import Forget, Teach


@with_settings
def report(
    cluster: Cluster,
    label: Annotated[
        ReportLabel,
        typer.Argument(case_sensitive=False, help="retract takes back an earlier report."),
    ],
    text: Annotated[
        str, typer.Argument(help="The message, exactly as it was sent, or - to read it from stdin.")
    ],
    reporter: Annotated[
        str | None, typer.Option(help="Report as this user, not as the operator.")
    ] = None,
) -> None:
    """Report one message: as the operator, whose word is final, or as a user."""
    if text == "-":
        from spamweir.datasets.table import TextFile

        text = TextFile.detect("standard input", sys.stdin.buffer.read()).message()
    if not text.strip():
        raise UserError("The message to report is empty.")
    _require_utf8("The message to report", text)
    _check_reporter(reporter)
    from spamweir_worker.client import sending

    # The text goes whole: if it is raw mail, the learner must parse it before it cuts it.
    if reporter is None:
        sending.send_commands(cluster, [Teach([(text, label)], seed=False)])
    else:
        sending.send_user_report(cluster, text, label, reporter)
    print(f"Sent as {'the operator' if reporter is None else 'a user'}: {label}.")


@with_settings
def forget(
    cluster: Cluster,
    reporter: Annotated[str | None, typer.Option(help="Forget this user's reports.")] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Forget what was learned since 2027-01-31T09:00, or in the last 90m, 6h or 2d.",
        ),
    ] = None,
) -> None:
    """Undo what one user's reports taught, or what all reports since a time taught."""
    _check_reporter(reporter)
    if reporter is None and since is None:
        raise UserError("Give --reporter, --since or both.")
    start = None if since is None else parse_time(since)
    from spamweir_worker.client import live, sending

    before = live.standing_reports(live.read_model(cluster).entries)
    sending.await_learner(cluster, sending.send_commands(cluster, [Forget(reporter, start)]))
    after = live.standing_reports(live.read_model(cluster).entries)
    print(f"Forgot {len(before - after):,} reports.")


def _check_reporter(reporter: str | None) -> None:
    """An unset shell variable must not widen a command from one user to all of them."""
    if reporter == "":
        raise UserError("--reporter is empty.")
    _require_utf8("--reporter", reporter or "")


def _require_utf8(name: str, argument: str) -> None:
    """Python passes on the bytes of any other encoding as lone surrogates."""
    try:
        argument.encode()
    except UnicodeEncodeError:
        raise UserError(f"{name} is not UTF-8: convert it first, as iconv does.") from None
