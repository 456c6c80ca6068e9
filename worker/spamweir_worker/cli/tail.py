"""`spamweir tail`."""

import sys
from typing import Annotated

import msgspec
import typer

from spamweir_worker.cli.options import with_settings
from spamweir_worker.cli.times import format_time
from spamweir_worker.config.settings import Cluster
from spamweir_worker.formats.schemas import Verdict
from spamweir_worker.terminal import VERDICT_COLOURS, note, printable

LOOK_BACK = 10


@with_settings
def tail(
    cluster: Cluster,
    from_beginning: Annotated[
        bool, typer.Option("--from-beginning", help="Start with the oldest, not the last few.")
    ] = False,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
) -> None:
    """Follow the verdicts, one line each, until Ctrl-C."""
    from spamweir_worker.client.tailing import tail_verdicts

    note(f"Following {cluster.output_topic} on {cluster.bootstrap_servers}")
    left = count or sys.maxsize
    for records in tail_verdicts(cluster, None if from_beginning else LOOK_BACK):
        rows = zip(records.timestamps.tolist(), records.values.tolist(), strict=True)
        lines = [f"{format_time(time)}  {_described(value)}" for time, value in rows]
        typer.echo("\n".join(lines[:left]))
        left -= len(lines)
        if left <= 0:
            return


def _described(value: bytes | None) -> str:
    try:
        verdict = msgspec.json.decode(value or b"", type=Verdict)
    except (ValueError, RecursionError):
        return "(not a verdict)"
    details = f"{verdict.score:.4f}  {verdict.partition}@{verdict.offset}"
    if verdict.id is not None:
        details += f"  {verdict.id}"
    if verdict.rule:
        details += f"  rule: {verdict.rule}"
    if verdict.reasons:
        details += f"  because of: {', '.join(verdict.reasons)}"
    name = typer.style(f"{verdict.verdict:<6}", fg=VERDICT_COLOURS[verdict.verdict])
    return f"{name}  {printable(details)}"
