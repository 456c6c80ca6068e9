"""`spamweir report`."""

import sys
from typing import Annotated

import typer

from spamweir.errors import UserError
from spamweir.reports import ReportLabel
from spamweir_worker.cli.arguments import check_reporter, require_utf8
from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import Cluster
from spamweir_worker.control import Teach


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
        from spamweir.charsets import TextFile

        text = TextFile.detect("standard input", sys.stdin.buffer.read()).message()
    if not text.strip():
        raise UserError("The message to report is empty.")
    require_utf8("The message to report", text)
    check_reporter(reporter)
    from spamweir_worker.client import sending

    # The text goes whole: if it is raw mail, the learner must parse it before it cuts it.
    if reporter is None:
        sending.send_commands(cluster, [Teach([(text, label)], seed=False)])
    else:
        sending.send_user_report(cluster, text, label, reporter)
    print(f"Sent as {'the operator' if reporter is None else 'a user'}: {label}.")
