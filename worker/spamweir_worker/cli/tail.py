"""`spamweir tail`."""

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Annotated, Literal

import msgspec
import typer

from spamweir_worker.cli.excerpts import excerpt
from spamweir_worker.cli.options import require_named_topics, with_settings
from spamweir_worker.cli.times import format_time
from spamweir_worker.config.settings import Cluster, Input
from spamweir_worker.formats.schemas import Verdict
from spamweir_worker.terminal import VERDICT_COLOURS, note, printable

LOOK_BACK = 10


@with_settings
def tail(
    context: typer.Context,
    cluster: Cluster,
    messages: Input,
    *,
    from_beginning: Annotated[
        bool, typer.Option("--from-beginning", help="Start with the oldest, not the last few.")
    ] = False,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    only: Annotated[
        Literal["ham", "unsure", "spam"] | None,
        typer.Option("--verdict", help="Show only this verdict."),
    ] = None,
    with_text: Annotated[
        bool, typer.Option("--text", help="Show the start of each message, from the input topic.")
    ] = False,
) -> None:
    """Follow the verdicts, one line each, until Ctrl-C."""
    require_named_topics(context, "output_topic")
    from spamweir_worker.client.tailing import MessageReader, tail_verdicts

    note(f"Following {cluster.output_topic} on {cluster.bootstrap_servers}")
    left = count or sys.maxsize
    with MessageReader(cluster, messages) if with_text else nullcontext() as reader:
        for records in tail_verdicts(cluster, None if from_beginning else LOOK_BACK):
            rows = zip(
                records.timestamps.tolist(), map(_decoded, records.values.tolist()), strict=True
            )
            shown = [(time, it) for time, it in rows if only is None or (it and it.verdict == only)]
            shown = shown[:left]
            texts = reader.texts(it for _, it in shown if it) if reader else None
            if shown:
                typer.echo(
                    "\n".join(f"{format_time(at)}  {_described(it, texts)}" for at, it in shown)
                )
            if not (left := left - len(shown)):
                return


def _decoded(value: bytes | None) -> Verdict | None:
    try:
        return msgspec.json.decode(value or b"", type=Verdict)
    except (ValueError, RecursionError):
        return None


def _described(verdict: Verdict | None, texts: Mapping[tuple[int, int], str] | None) -> str:
    if verdict is None:
        return "(not a verdict)"
    details = f"{verdict.score:.4f}  {verdict.partition}@{verdict.offset}"
    if verdict.id is not None:
        details += f"  {verdict.id}"
    if verdict.rule:
        details += f"  rule: {verdict.rule}"
    if verdict.reasons:
        details += f"  because of: {', '.join(verdict.reasons)}"
    if texts is not None:
        text = texts.get((verdict.partition, verdict.offset))
        details += "  (gone, or not in this --format)" if text is None else f"  {excerpt(text)}"
    name = typer.style(f"{verdict.verdict:<6}", fg=VERDICT_COLOURS[verdict.verdict])
    return f"{name}  {printable(details)}"
