"""An evaluation's results as tables."""

from collections.abc import Iterator
from itertools import zip_longest

from rich.table import Table

from spamweir.evaluation.metrics import CONFIDENCE, Choice, Figures, Interval
from spamweir.evaluation.results import Results
from spamweir.model.verdicts import VERDICTS
from spamweir_worker.terminal import console, printable, table

FIGURES = ("Spam caught", "Good blocked", "Unsure", "Errors", "Accuracy", "MCC")
MAX_TEXT_LENGTH = 160


def show(results: Results) -> None:
    out = console()
    out.print(f"{results.protocol}.")
    out.print(f"Rows counted: {results.counted:,} of {results.rows:,}")
    out.print(f"1 - AUC: {_percent(results.one_minus_auc)}")
    out.print(f"Spam missed at equal blocking: {_percent(results.missed_at_equal_blocking)}")
    out.print(f"Spam delivered: {_percent(results.at_thresholds.spam_delivered)}")
    out.print(f"Spam threshold: {_spam_threshold(results)}")
    for title, content in _sections(results):
        out.print(f"\n{title}", style="bold")
        out.print(content)


def _sections(results: Results) -> Iterator[tuple[str, Table]]:
    thresholds = results.thresholds
    summary = table("", *FIGURES)
    summary.add_row("At 0.5", *_cells(results.at_even_odds))
    summary.add_row("At the thresholds", *_cells(results.at_thresholds))
    yield (
        f"Figures (thresholds: ham below {thresholds.ham:g}, spam above {thresholds.spam:g})",
        summary,
    )

    intervals = table("", *FIGURES[:3])
    intervals.add_row("At the thresholds", *map(_interval, results.intervals.values()))
    yield f"{CONFIDENCE:.0%} confidence intervals", intervals

    confusion = table("True label", *VERDICTS)
    for label, counts in results.at_thresholds.confusion.items():
        confusion.add_row(label, *(f"{counts[verdict]:,}" for verdict in VERDICTS))
    yield "Verdicts at the thresholds", confusion

    choices = table(
        "Spam above", "Spam caught", "Good blocked", "Ham below", "Spam passed", "Good passed"
    )
    for spam, ham in zip_longest(
        results.threshold_choices["spam"], results.threshold_choices["ham"]
    ):
        choices.add_row(*_choice(spam, thresholds.spam), *_choice(ham, thresholds.ham))
    yield "Thresholds to choose from (* in use)", choices

    if results.worst_mistakes:
        mistakes = table("Label", "Row", "Score")
        mistakes.add_column("Text", no_wrap=True, max_width=max(console().width - 28, 20))
        for mistake in results.worst_mistakes:
            text = printable(" ".join(mistake.text.split())[:MAX_TEXT_LENGTH])
            mistakes.add_row(mistake.label, f"{mistake.row:,}", f"{mistake.score:.4f}", text)
        yield "Worst mistakes", mistakes

    if results.compared:
        compared = table("", *FIGURES[:2], *FIGURES[3:], "1 - AUC")
        rows = [("spamweir", results.at_even_odds, results.one_minus_auc)]
        rows += [
            (other.name, other.at_even_odds, other.one_minus_auc) for other in results.compared
        ]
        for name, figures, area in rows:
            caught, blocked, _, *rest = _cells(figures)
            compared.add_row(name, caught, blocked, *rest, _percent(area))
        yield "Against MultinomialNB on the same rows, at 0.5", compared


def _spam_threshold(results: Results) -> str:
    threshold, (lowest, highest) = results.thresholds.spam, results.spam_threshold_range
    if results.max_good_blocked is None:
        return f"{threshold:g}"
    spread = f" (median of {lowest:g} to {highest:g})" if lowest < highest else ""
    return f"{threshold:g}{spread}, for a budget of {100 * results.max_good_blocked:g}%"


def _interval(interval: Interval | None) -> str:
    return " to ".join(map(_percent, interval)) if interval else "-"


def _cells(figures: Figures) -> list[str]:
    shares = map(_percent, (figures.spam_caught, figures.good_blocked, figures.unsure))
    return [*shares, f"{figures.errors:,}", _percent(figures.accuracy), f"{figures.mcc:.3f}"]


def _choice(choice: Choice | None, in_use: float) -> list[str]:
    if choice is None:
        return ["", "", ""]
    mark = "*" if choice.threshold == in_use else " "
    return [f"{choice.threshold:.3f}{mark}", _percent(choice.spam), _percent(choice.ham)]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
