"""`spamweir forget`."""

from typing import Annotated

import typer

from spamweir.errors import UserError
from spamweir_worker.cli.arguments import check_reporter
from spamweir_worker.cli.options import with_settings
from spamweir_worker.cli.times import parse_time
from spamweir_worker.config.settings import Cluster
from spamweir_worker.control import Forget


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
    check_reporter(reporter)
    if reporter is None and since is None:
        raise UserError("Give --reporter, --since or both.")
    start = None if since is None else parse_time(since)
    from spamweir_worker.client import live, sending

    before = live.stored_reports(live.read_model(cluster).entries)
    sending.await_learner(cluster, sending.send_commands(cluster, [Forget(reporter, start)]))
    after = live.stored_reports(live.read_model(cluster).entries)
    print(f"Forgot {len(before - after):,} reports.")
