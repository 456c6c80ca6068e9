"""`spamweir evaluate`."""

import json
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from spamweir.errors import UserError
from spamweir_worker.cli.collector import collector_paused
from spamweir_worker.cli.file_options import (
    Files,
    Format,
    LabelColumn,
    SpamLabels,
    TextColumn,
    reading_progress,
    require_safe_output,
)
from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import ThresholdSettings
from spamweir_worker.terminal import note, progress

DEFAULT_FOLDS = 5
PLOT_SUFFIXES = (".png", ".svg", ".pdf")
PROTOCOL, REPORTS, COMPARING = "Protocol", "Simulated reports (with --online)", "Comparing"


def _flag(panel: str, text: str, **limits: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, **limits)


def _switch(panel: str, name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel)


@with_settings
def evaluate(
    files: Files,
    *,
    folds: Annotated[
        int | None, _flag(PROTOCOL, f"Cross-validate. The default is {DEFAULT_FOLDS} folds.", min=2)
    ] = None,
    split: Annotated[float | None, _flag(PROTOCOL, "Learn this random share of the rows.")] = None,
    train_first: Annotated[int | None, _flag(PROTOCOL, "Learn the first N rows.", min=1)] = None,
    online: Annotated[
        bool, _switch(PROTOCOL, "--online", "Score each row, then learn it, in order.")
    ] = False,
    shuffle: Annotated[
        bool, _switch(PROTOCOL, "--shuffle", "With --online, shuffle the rows first.")
    ] = False,
    skip: Annotated[
        str | None, _flag(PROTOCOL, "With --online, do not count the first N rows, or N%.")
    ] = None,
    seed: Annotated[int, _flag(PROTOCOL, "For every random choice.", min=0, max=2**32 - 1)] = 0,
    labelled_first: Annotated[
        int | None, _flag(REPORTS, "The operator labels the first N rows. Default: 0.")
    ] = None,
    report_spam: Annotated[
        float | None, _flag(REPORTS, "The share of spam that users report. Default: 1.")
    ] = None,
    report_ham: Annotated[
        float | None, _flag(REPORTS, "The share of ham that users report. Default: 0.")
    ] = None,
    only_mistakes: Annotated[
        bool, _switch(REPORTS, "--only-mistakes", "Users report only wrong verdicts.")
    ] = False,
    delay: Annotated[
        int | None, _flag(REPORTS, "Reports come N messages late. Default: 0.")
    ] = None,
    compare: Annotated[bool, _switch(COMPARING, "--compare", "Add the textbook recipes.")] = False,
    alpha: Annotated[float, _flag(COMPARING, "The recipes' smoothing.")] = 1.0,
    stop_words: Annotated[
        bool, _switch(COMPARING, "--stop-words", "CountVectorizer drops English stop words.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    scores_file: Annotated[
        Path | None, typer.Option("--scores", help="Write one score a line, in row order.")
    ] = None,
    plot_file: Annotated[
        Path | None, typer.Option("--plot", help="Draw the curves into this PNG, SVG or PDF.")
    ] = None,
    threshold_settings: ThresholdSettings,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    spam_labels: SpamLabels = None,
    file_format: Format = None,
) -> None:
    """Measure the filter on labelled messages."""
    with collector_paused():
        from spamweir.datasets import ReadOptions, read_corpus
        from spamweir.evaluation import validation
        from spamweir.evaluation.candidates import Candidate, SpamweirCandidate, textbook_recipes
        from spamweir.evaluation.results import summarise, write_scores
        from spamweir.evaluation.simulation import Reporting
        from spamweir_worker.cli.evaluation_view import show

    report_options = _given(
        labelled_first=labelled_first,
        report_spam=report_spam,
        report_ham=report_ham,
        only_mistakes=only_mistakes,
        delay=delay,
    )
    if len(chosen := _given(folds=folds, split=split, train_first=train_first, online=online)) > 1:
        raise UserError(f"Choose one protocol, not {_spelled(chosen)}.")
    if not online and (needing := report_options | _given(shuffle=shuffle, skip=skip)):
        raise UserError(f"Add --online to use {_spelled(needing)}.")
    if compare and report_options:
        raise UserError(
            f"--compare needs every row labelled: leave out {_spelled(report_options)}."
        )
    if not compare and (stop_words or alpha != 1):
        raise UserError("--alpha and --stop-words set up the textbook recipes: add --compare.")
    if plot_file:
        _require_plottable(plot_file)
    for output in (scores_file, plot_file):
        require_safe_output(output, files)
    thresholds = threshold_settings.thresholds()
    ours = SpamweirCandidate(Reporting(**report_options, seed=seed) if report_options else None)
    filters: list[Candidate] = [ours, *(textbook_recipes(alpha, stop_words) if compare else [])]

    options = ReadOptions(
        text_column, label_column, tuple(spam_labels or ()), file_format, note=note
    )
    with reading_progress(files):
        corpus = read_corpus(files, options)
    corpus.require_both_labels("these rows")
    protocol: validation.HeldOut | validation.Online
    if online:
        skipped = _rows(skip, len(corpus)) if skip else labelled_first or 0
        protocol = validation.online(corpus, skipped, seed if shuffle else None)
    elif split is not None:
        protocol = validation.split(corpus, split, seed)
    elif train_first:
        protocol = validation.train_first(corpus, train_first)
    else:
        protocol = validation.folds(corpus, folds or DEFAULT_FOLDS, seed)
    if caveat := protocol.caveat(corpus):
        note(caveat)

    with progress("Evaluating", protocol.steps * len(filters)) as advance:
        scores = {each: protocol.scores(corpus, each, advance) for each in filters}
    if scores_file:
        write_scores(scores_file, scores[ours])
    if plot_file:
        from spamweir.evaluation.plots import plot

        plot(plot_file, corpus, protocol, scores, thresholds)
    others = {each.name: scores[each] for each in filters[1:]}
    results = summarise(corpus, protocol, scores[ours], thresholds, others)
    if as_json:
        print(json.dumps(asdict(results), indent=2))
    else:
        show(results)


def _require_plottable(path: Path) -> None:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise UserError(f"--plot takes a name that ends in one of {', '.join(PLOT_SUFFIXES)}.")
    if not find_spec("matplotlib"):
        raise UserError("--plot needs matplotlib: pip install matplotlib.")


def _given(**flags: Any) -> dict[str, Any]:
    return {
        name: value for name, value in flags.items() if value is not None and value is not False
    }


def _spelled(flags: dict[str, Any]) -> str:
    return " and ".join(f"--{name.replace('_', '-')}" for name in flags)


def _rows(amount: str, total: int) -> int:
    number = amount.removesuffix("%")
    if not number.isdecimal():
        raise UserError(f"--skip takes a number of rows or a share such as 50%, not {amount!r}.")
    return int(number) if number == amount else total * int(number) // 100
