"""`spamweir explain`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from spamweir_worker.cli.collector import collector_paused
from spamweir_worker.cli.model_option import ModelFile, open_filter
from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import Cluster, Input, ThresholdSettings
from spamweir_worker.terminal import console, printable, table

if TYPE_CHECKING:
    from spamweir.model.explaining import Explanation

MAX_PIECES = 24
MAX_PIECE_LENGTH = 36
MAX_BAR_LENGTH = 20


@with_settings
@collector_paused()
def explain(
    text: Annotated[str, typer.Argument(help="The message, or - to read it from stdin.")],
    *,
    model: ModelFile = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every piece as JSON.")] = False,
    text_format: Annotated[
        Literal["text", "email"], typer.Option("--format", help="With email, TEXT is raw mail.")
    ] = "text",
    threshold_settings: ThresholdSettings,
    cluster: Cluster,
) -> None:
    """Show the prior and the pieces of a text that add up to its score."""
    from spamweir_worker.formats.registry import decoder_for

    spam_filter = open_filter(model, cluster, threshold_settings)
    decoder = decoder_for(Input(format=text_format))
    message = decoder.parse_input(sys.stdin.buffer.read() if text == "-" else text)
    explanation = spam_filter.explain(message)
    (classified,) = spam_filter.classify([message])
    verdict, rule = classified.verdict, classified.rule
    if as_json:
        decision = {"verdict": verdict} | ({"rule": rule} if rule else {})
        print(json.dumps(decision | msgspec.to_builtins(explanation)))
    else:
        _show(explanation, f"{verdict} by rule: {rule}" if rule else verdict)


def _show(explanation: "Explanation", verdict: str) -> None:
    from rich.text import Text

    strongest = sorted(explanation.pieces, key=lambda piece: -abs(piece.contribution))
    shown = sorted(strongest[:MAX_PIECES], key=lambda piece: -piece.contribution)
    terms = [("(prior)", explanation.prior)]
    terms += [(printable(piece.text[:MAX_PIECE_LENGTH]), piece.contribution) for piece in shown]
    if others := strongest[MAX_PIECES:]:
        terms.append(
            (f"({len(others):,} other pieces)", sum(piece.contribution for piece in others))
        )
    terms.append(("(the message as a whole)", explanation.rest))

    rows = table("Piece", "Log-odds")
    rows.add_column("Pushes towards")
    scale = MAX_BAR_LENGTH / (max(abs(log_odds) for _, log_odds in terms) or 1)
    for name, log_odds in terms:
        side, colour = ("spam", "red") if log_odds > 0 else ("ham", "green")
        bar = f"{side:<5}{'#' * round(abs(log_odds) * scale)}" if log_odds else ""
        rows.add_row(name, f"{log_odds:+.3f}", Text(bar, colour))
    rows.add_row("Sum", f"{sum(log_odds for _, log_odds in terms):+.3f}", style="bold")
    out = console()
    out.print(rows)
    out.print(f"\nScore {explanation.score:.4f} = 1 / (1 + exp(-sum)): {verdict}")
