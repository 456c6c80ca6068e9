"""`spamweir report`."""

from typing import Annotated

import typer

from spamweir.reports import ReportLabel
from spamweir_worker.cli.arguments import check_reporter, read_message
from spamweir_worker.cli.options import require_named_topics, with_settings
from spamweir_worker.config.settings import Cluster
from spamweir_worker.control import Teach
from spamweir_worker.terminal import note


@with_settings
def report(
    context: typer.Context,
    cluster: Cluster,
    label: Annotated[
        ReportLabel,
        typer.Argument(case_sensitive=False, help="retract takes back your own earlier report."),
    ],
    text: Annotated[
        str, typer.Argument(help="The message, exactly as it was sent, or - to read it from stdin.")
    ],
    reporter: Annotated[
        str | None, typer.Option(help="Report as this user, not as the operator.")
    ] = None,
) -> None:
    """Report one message: as the operator, whose word is final, or as a user."""
    text = read_message(text, "The message to report")
    check_reporter(reporter)
    if reporter is not None:
        require_named_topics(context, "feedback_topic")
    from spamweir_worker.client import sending

    # The text goes whole: if it is raw mail, the learner must parse it before it cuts it.
    if reporter is None:
        sending.send_commands(cluster, [Teach([(text, label)], seed=False)])
    else:
        sending.send_user_report(cluster, text, label, reporter)
    print(f"Sent as {'the operator' if reporter is None else 'a user'}: {label}.")
    if label == "retract":
        note("Others' reports and the text stay. To erase the message, use spamweir forget --text.")
    if reporter is None and not sending.has_workers(cluster):
        note(f"No worker of group {cluster.group} is running, so the report waits. Check --group.")
