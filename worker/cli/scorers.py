"""The model that `classify` and `explain` use: a file's, or else the live one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from worker.cli.terminal import note
from worker.settings import Cluster

if TYPE_CHECKING:
    from trainer.scoring import Scorer

ModelFile = Annotated[
    Path | None, typer.Option("--model", help="A model file. Without it, the live model is used.")
]


def open_scorer(model: Path | None, cluster: Cluster) -> "Scorer":
    from trainer.model_files import read_entries
    from trainer.weighing import scorer_of

    if model is None:
        from worker.live import read_model

        note(f"No --model is given, so the live model of group {cluster.group} is used.")
        entries = read_model(cluster).entries
    else:
        entries = read_entries(model)
    scorer = scorer_of(entries.values())
    if not scorer.trained:
        note("The model has learned too little of spam or of ham, so every verdict is unsure.")
    return scorer
