"""Draws the demo's tally: a live view for a terminal, and a summary for the end."""

import os
import shutil
import sysconfig

from rich import box
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Column, Table
from rich.text import Text

from spamweir_worker.dev.demo.schedule import DemoMessage
from spamweir_worker.dev.demo.stack import Stack
from spamweir_worker.dev.demo.tally import Scorecard, ScoredMessage, Tally
from spamweir_worker.terminal import VERDICT_COLOURS, printable

MARKS = {"ham": ".", "unsure": "?", "spam": "#"}
LINES_WITHOUT_RECENT = 20
SHOWN_CHARACTERS = 200


def live_view(tally: Tally, stack: Stack, source: str, height: int) -> RenderableType:
    recent = list(tally.recent)[-max(height - LINES_WITHOUT_RECENT, 1) :]
    return Group(
        Text.assemble((f"{tally.rate():,.0f}/s  ", "bold cyan"), counts(tally), no_wrap=True),
        _panel("Learning from reports, starting with an empty model", _learning(tally), source),
        _panel("A new spam campaign", _campaign(tally)),
        _panel("Latest verdicts", _verdict_rows(recent)),
        addresses(stack),
    )


def summary(tally: Tally, source: str) -> RenderableType:
    return Group(
        Text(f"\nSummary for {source}", "bold"),
        counts(tally),
        "",
        _learning(tally),
        Text("\nA new spam campaign", "bold"),
        _campaign(tally),
    )


def counts(tally: Tally) -> Text:
    line = Text(f"{tally.verdicts.total():,} verdicts: ")
    for verdict, colour in VERDICT_COLOURS.items():
        line.append(f"{tally.verdicts[verdict]:,} {verdict}  ", colour)
    return line.append(f"{tally.reports:,} reports")


def progress(tally: Tally) -> Text:
    right = _share(tally.overall.right, tally.overall.total)
    return counts(tally).append(f"  {right} right so far")


def addresses(stack: Stack) -> Text:
    return Text.assemble(
        ("Kafka ", "dim"),
        stack.address,
        ("  Metrics ", "dim"),
        stack.metrics_url,
        ("\nTry ", "dim"),
        f"{_program()} explain --bootstrap-servers {stack.address} 'Win cash'",
    )


def _program() -> str:
    """How to call this program from another terminal: `make demo` does not put it on the PATH."""
    if shutil.which("spamweir"):
        return "spamweir"
    return os.path.relpath(f"{sysconfig.get_path('scripts')}/spamweir")


def _panel(title: str, body: RenderableType, subtitle: str = "") -> Panel:
    return Panel(
        body,
        box.ROUNDED,
        title=Text(title, "bold not dim"),
        title_align="left",
        subtitle=Text(subtitle) if subtitle else None,
        subtitle_align="right",
        border_style="dim",
    )


def _learning(tally: Tally) -> Table:
    headers = ("Right", "Unsure", "Spam caught", "Good blocked")
    table = Table("Messages", *(Column(header, justify="right") for header in headers), box=None)
    seen = 0
    for stage in tally.stages:
        span = f"{seen + 1:,}-{seen + stage.total:,}" if stage.total else "-"
        table.add_row(span, *_cells(stage))
        seen += stage.total
    table.add_row("All so far", *_cells(tally.overall), style="bold")
    return table


def _cells(card: Scorecard) -> list[str]:
    return [
        _share(card.right, card.total),
        _share(card.unsure, card.total),
        _share(card.spam["spam"], card.spam.total()),
        _share(card.good["spam"], card.good.total()),
    ]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _campaign(tally: Tally) -> Text:
    if not tally.campaign:
        return Text("It starts halfway through.\n\n", "dim")
    verdicts = [scored.verdict for scored in tally.campaign]
    caught = verdicts.count("spam")
    return Text.assemble(
        _one_line(tally.campaign[-1].message) + "\n",
        *((MARKS[verdict], f"bold {VERDICT_COLOURS[verdict]}") for verdict in verdicts),
        ("   . ham  ? unsure  # spam\n", "dim"),
        f"{len(verdicts) - caught} slipped through, {tally.campaign_reports} reported, "
        f"{caught} caught",
        no_wrap=True,
        overflow="ellipsis",
    )


def _verdict_rows(recent: list[ScoredMessage]) -> Text:
    rows = (
        Text.assemble(
            (f"{scored.verdict:<7}", VERDICT_COLOURS[scored.verdict]),
            f"{scored.score:.2f} ",
            ("report " if scored.needs_report else "       ", "cyan"),
            _one_line(scored.message),
        )
        for scored in recent
    )
    return Text("\n", no_wrap=True, overflow="ellipsis").join(rows)


def _one_line(message: DemoMessage) -> str:
    return printable(" ".join(message.text[:SHOWN_CHARACTERS].split()))
