"""`spamweir evaluate`."""

import json
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from spamweir.errors import UserError
from spamweir_worker.cli.collector import collector_paused
from spamweir_worker.cli.evaluation_flags import DEFAULT_FOLDS, EvaluationFlags
from spamweir_worker.cli.file_options import (
    Encoding,
    Files,
    Format,
    LabelColumn,
    SkipLabels,
    SpamLabels,
    TextColumn,
    read_options,
    reading_progress,
    require_safe_output,
)
from spamweir_worker.cli.model_option import open_filter
from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import Cluster, ThresholdSettings
from spamweir_worker.terminal import note, printable, progress

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
PROTOCOL, REPORTS, COMPARING = "Protocol", "Simulated reports (with --online)", "Comparing"
EXISTING = "An existing model (in place of a protocol)"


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
    as_deployed: Annotated[
        bool, _switch(REPORTS, "--as-deployed", "Users cannot report what is blocked.")
    ] = False,
    delay: Annotated[
        int | None, _flag(REPORTS, "Reports come N messages late. Default: 0.")
    ] = None,
    model: Annotated[Path | None, _flag(EXISTING, "Measure the model in this file.")] = None,
    live: Annotated[bool, _switch(EXISTING, "--live", "Measure the live model.")] = False,
    compare: Annotated[bool, _switch(COMPARING, "--compare", "Add the textbook recipes.")] = False,
    alpha: Annotated[float | None, _flag(COMPARING, "The recipes' smoothing. Default: 1.")] = None,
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
    cluster: Cluster,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    spam_labels: SpamLabels = None,
    skip_labels: SkipLabels = None,
    file_format: Format = None,
    encoding: Encoding = None,
) -> None:
    """Measure how the filter learns from labelled messages, or how a model does on them."""
    with collector_paused():
        from spamweir.datasets import read_corpus
        from spamweir.evaluation.candidates import SpamweirCandidate, textbook_recipes
        from spamweir.evaluation.results import summarise, write_scores
        from spamweir.evaluation.runs import evaluate_learning, evaluate_model, lessons_caveat
        from spamweir_worker.cli.evaluation_view import show

    flags = EvaluationFlags(
        model=model,
        live=live,
        folds=folds,
        split=split,
        train_first=train_first,
        online=online,
        shuffle=shuffle,
        skip=skip,
        seed=seed,
        labelled_first=labelled_first,
        report_spam=report_spam,
        report_ham=report_ham,
        only_mistakes=only_mistakes,
        as_deployed=as_deployed,
        delay=delay,
        compare=compare,
        alpha=alpha,
        stop_words=stop_words,
    )
    if plot_file:
        _require_plottable(plot_file)
    for output in (scores_file, plot_file):
        require_safe_output(output, [*files, model] if model else files)
    ours = SpamweirCandidate(flags.reporting(), threshold_settings.budget())
    recipes = textbook_recipes(1.0 if alpha is None else alpha, stop_words) if compare else []
    existing = open_filter(model, cluster, threshold_settings) if model or live else None
    options = read_options(
        text_column, file_format, encoding, label_column, spam_labels, skip_labels
    )
    with reading_progress(files):
        corpus = read_corpus(files, options)

    curve = []
    if existing is not None:
        if caveat := lessons_caveat(corpus, existing):
            note(caveat)
        name = f"The model in {model}" if model else f"The live model of group {cluster.group}"
        with progress("Evaluating", len(corpus)) as advance:
            evaluation = evaluate_model(corpus, existing, printable(name), advance)
    else:
        corpus.require_both_labels("these rows")
        protocol, ham_threshold = flags.protocol(corpus), threshold_settings.ham_threshold
        if caveat := protocol.caveat(corpus):
            note(caveat)
        with progress("Evaluating", protocol.steps * (1 + len(recipes))) as advance:
            evaluation = evaluate_learning(corpus, protocol, ours, recipes, ham_threshold, advance)
        if plot_file:
            curve = protocol.curve(corpus, ours, evaluation.predictions.scores)

    results = summarise(corpus, evaluation)
    if scores_file:
        write_scores(scores_file, evaluation.predictions.scores)
    if plot_file:
        from spamweir.evaluation.plots import plot

        plot(plot_file, corpus, evaluation, results.thresholds, curve)
    if as_json:
        print(json.dumps(asdict(results), indent=2))
    else:
        show(results)


def _require_plottable(path: Path) -> None:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise UserError(f"--plot takes a name that ends in one of {', '.join(PLOT_SUFFIXES)}.")
    if not find_spec("matplotlib"):
        raise UserError("--plot needs matplotlib: pip install matplotlib.")
