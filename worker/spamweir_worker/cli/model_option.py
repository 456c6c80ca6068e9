"""The model that `classify` and `explain` use: a file's, or else the live one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spamweir_worker.config.settings import Cluster, ThresholdSettings
from spamweir_worker.terminal import note

if TYPE_CHECKING:
    from spamweir import SpamFilter

ModelFile = Annotated[
    Path | None, typer.Option("--model", help="A model file. Without it, the live model is used.")
]


def open_filter(
    model: Path | None, cluster: Cluster, threshold_settings: ThresholdSettings
) -> "SpamFilter":
    """The live model comes with its own spam threshold, unless a flag asks for another."""
    from spamweir import SpamFilter, load

    params = {
        "ham_threshold": threshold_settings.ham_threshold,
        "spam_threshold": threshold_settings.spam_threshold,
        "max_good_blocked": threshold_settings.budget().max_good_blocked,
    }
    if model is None:
        from spamweir_worker.client.live import read_model

        note(f"No --model is given, so the live model of group {cluster.group} is used.")
        log = read_model(cluster)
        if threshold_settings.max_good_blocked is None:
            live = threshold_settings.thresholds(log.threshold.spam_threshold)
            params["spam_threshold"] = live.spam
        spam_filter = SpamFilter.from_entries(log.entries, **params)
    else:
        spam_filter = load(model, **params)
    if not spam_filter.trained:
        note("The model has learned too little of spam or of ham, so every verdict is unsure.")
    return spam_filter
