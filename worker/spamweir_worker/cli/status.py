"""`spamweir status`."""

import typer

from spamweir_worker.cli.options import require_named_topics, with_settings
from spamweir_worker.config.settings import Cluster
from spamweir_worker.terminal import printable


@with_settings
def status(context: typer.Context, cluster: Cluster) -> None:
    """Check the connection, topics, lag, messages, learner and model. Exits with 1 on a FIX."""
    require_named_topics(context, "output_topic", "feedback_topic")
    from spamweir_worker.client.status import run_checks

    all_well = True
    for subject, state, fix, note in run_checks(cluster):
        mark, colour = ("FIX", "red") if fix else ("note", "yellow") if note else ("ok", "green")
        typer.echo(f"{typer.style(f'{mark:<4}', fg=colour)} {subject:<12} {printable(state)}")
        if advice := fix or note:
            typer.echo(f"{'':<18}{printable(advice)}")
        all_well &= not fix
    raise typer.Exit(0 if all_well else 1)
