"""The learning curve, the ROC curve and the score histogram. Needs the `plot` extra."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from sklearn.metrics import roc_curve

from spamweir.atomic import atomic_write
from spamweir.datasets import Corpus
from spamweir.evaluation.candidates import SpamweirCandidate
from spamweir.evaluation.metrics import EVEN_ODDS, Labels, Scores, figures
from spamweir.evaluation.results import Evaluation
from spamweir.evaluation.validation import Curve
from spamweir.model.verdicts import Thresholds

SPAM_COLOUR, HAM_COLOUR = "#d55e00", "#0072b2"
FILTER_COLOURS = ("#000000", "#009e73", "#cc79a7")
PERCENT = FuncFormatter(lambda share, _: f"{100 * share:g}%")


def plot(
    path: Path, corpus: Corpus, evaluation: Evaluation, thresholds: Thresholds, curve: Curve
) -> None:
    """The compared recipes join the ROC curve only. An empty `curve` gets no panel."""
    count = 3 if curve else 2
    figure = Figure(figsize=(5 * count, 4.8), dpi=110, layout="constrained")
    figure.suptitle(evaluation.description, parse_math=False)
    *_, roc, histogram = panels = figure.subplots(1, count)
    ours, rows = evaluation.predictions.scores, evaluation.counted
    scores = {SpamweirCandidate.name: ours, **evaluation.others}
    if curve:
        _learning_curve(panels[0], corpus, curve)
    _roc(roc, {name: values[rows] for name, values in scores.items()}, corpus.is_spam[rows])
    _histogram(histogram, ours[rows], corpus.is_spam[rows], thresholds)
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix.removeprefix("."))


def _learning_curve(axes: Axes, corpus: Corpus, curve: Curve) -> None:
    sizes = [size for size, _, _ in curve]
    points = [figures(values, corpus.is_spam[rows], EVEN_ODDS) for _, values, rows in curve]
    caught = np.array([point.spam_caught for point in points], float)
    blocked = np.array([point.good_blocked for point in points], float)
    axes.plot(sizes, 1 - caught, "o-", color=SPAM_COLOUR, label="Spam missed")
    axes.plot(sizes, blocked, "o-", color=HAM_COLOUR, label="Good messages blocked", clip_on=False)
    axes.set(title="Learning curve, at a score of 0.5", xlabel="Rows seen", ylim=(0, None))
    axes.yaxis.set_major_formatter(PERCENT)
    axes.legend()


def _roc(axes: Axes, scores: Mapping[str, Scores], is_spam: Labels) -> None:
    axes.set(title="ROC curve", xlabel="Good messages blocked", ylabel="Spam caught")
    if is_spam.all() or not is_spam.any():
        return
    for (name, values), colour in zip(scores.items(), FILTER_COLOURS, strict=False):
        blocked, caught, _ = roc_curve(is_spam, values)
        axes.plot(blocked, caught, color=colour, label=name)
    # Filters differ where few good messages are blocked, so that end is stretched.
    axes.set_xscale("symlog", linthresh=0.001, linscale=0.5)
    axes.set(xlim=(0, 1), ylim=(0, 1.01))
    axes.xaxis.set_major_formatter(PERCENT)
    axes.yaxis.set_major_formatter(PERCENT)
    axes.legend(loc="lower right")


def _histogram(axes: Axes, scores: Scores, is_spam: Labels, thresholds: Thresholds) -> None:
    axes.axvspan(thresholds.ham, thresholds.spam, color="0.92", label="Unsure")
    for rows, colour, label in ((~is_spam, HAM_COLOUR, "Ham"), (is_spam, SPAM_COLOUR, "Spam")):
        axes.hist(scores[rows], bins=40, range=(0, 1), color=colour, alpha=0.65, label=label)
    axes.set(title="Scores", xlabel="Score", ylabel="Messages", yscale="log", xlim=(0, 1))
    axes.set_ylim(bottom=0.7)  # so that a bar of one message shows
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.legend(loc="upper center")
