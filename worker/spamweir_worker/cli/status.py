"""`spamweir status`."""

import typer

from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import Cluster
from spamweir_worker.terminal import printable


@with_settings
def status(cluster: Cluster) -> None:
    """Check the connection, topics, lag, learner and model. Exits with 1 if any needs a fix."""
    from spamweir_worker.client.status import run_checks

    all_well = True
    for subject, state, fix in run_checks(cluster):
        mark = typer.style("FIX", fg="red") if fix else typer.style("ok ", fg="green")
        typer.echo(f"{mark}  {subject:<12} {printable(state)}")
        if fix:
            typer.echo(f"{'':<18}{printable(fix)}")
            all_well = False
    raise typer.Exit(0 if all_well else 1)
