"""The model that `classify` and `explain` use: a file's, or else the live one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spamweir_worker.cli.terminal import note
from spamweir_worker.config.settings import Cluster

if TYPE_CHECKING:
    from spamweir.model.scoring import Scorer

ModelFile = Annotated[
    Path | None, typer.Option("--model", help="A model file. Without it, the live model is used.")
]


def open_scorer(model: Path | None, cluster: Cluster) -> "Scorer":
    from spamweir.model.weighting import scorer_of
    from spamweir.store.model_files import read_entries

    if model is None:
        from spamweir_worker.client.live import read_model

        note(f"No --model is given, so the live model of group {cluster.group} is used.")
        entries = read_model(cluster).entries
    else:
        entries = read_entries(model)
    scorer = scorer_of(entries.values())
    if not scorer.trained:
        note("The model has learned too little of spam or of ham, so every verdict is unsure.")
    return scorer
