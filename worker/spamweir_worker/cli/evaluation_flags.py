"""The flags that say what `evaluate` measures, and which of them combine."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spamweir.errors import UserError

if TYPE_CHECKING:
    from spamweir.datasets import Corpus
    from spamweir.evaluation.simulation import Reporting
    from spamweir.evaluation.validation import HeldOut, Online

DEFAULT_FOLDS = 5
EXISTING = ("model", "live")
PROTOCOLS = ("folds", "split", "train_first", "online")
REPORTS = ("labelled_first", "report_spam", "report_ham", "only_mistakes", "as_deployed", "delay")


@dataclass(frozen=True)
class EvaluationFlags:
    """None or False stands for a flag that is not given. Raises UserError if two conflict."""

    model: Path | None
    live: bool
    folds: int | None
    split: float | None
    train_first: int | None
    online: bool
    shuffle: bool
    skip: str | None
    seed: int
    labelled_first: int | None
    report_spam: float | None
    report_ham: float | None
    only_mistakes: bool
    as_deployed: bool
    delay: int | None
    compare: bool
    alpha: float | None
    stop_words: bool

    def __post_init__(self) -> None:
        existing, reports = self._given(*EXISTING), self._given(*REPORTS)
        if len(existing) > 1:
            raise UserError(f"Choose one model, not {_spelled(existing)}.")
        protocols, recipes = self._given(*PROTOCOLS), self._given("alpha", "stop_words")
        needing_online = reports | self._given("shuffle", "skip")
        learning = protocols | needing_online | self._given("compare") | recipes
        if existing and learning:
            raise UserError(
                f"{_spelled(existing)} measures a model as it is, and learns nothing: "
                f"leave out {_spelled(learning)}."
            )
        if len(protocols) > 1:
            raise UserError(f"Choose one protocol, not {_spelled(protocols)}.")
        if needing_online and not self.online:
            raise UserError(f"Add --online to use {_spelled(needing_online)}.")
        if self.compare and reports:
            raise UserError(f"--compare needs every row labelled: leave out {_spelled(reports)}.")
        if recipes and not self.compare:
            raise UserError("--alpha and --stop-words set up the textbook recipes: add --compare.")

    def reporting(self) -> "Reporting | None":
        from spamweir.evaluation.simulation import Reporting

        given = self._given(*REPORTS)
        return Reporting(**given, seed=self.seed) if given else None

    def protocol(self, corpus: "Corpus") -> "HeldOut | Online":
        from spamweir.evaluation import validation

        if self.online:
            skipped = _rows(self.skip, len(corpus)) if self.skip else self.labelled_first or 0
            return validation.online(corpus, skipped, self.seed if self.shuffle else None)
        if self.split is not None:
            return validation.split(corpus, self.split, self.seed)
        if self.train_first:
            return validation.train_first(corpus, self.train_first)
        return validation.folds(corpus, self.folds or DEFAULT_FOLDS, self.seed)

    def _given(self, *names: str) -> dict[str, Any]:
        values = ((name, getattr(self, name)) for name in names)
        return {name: value for name, value in values if value is not None and value is not False}


def _spelled(flags: dict[str, Any]) -> str:
    return " and ".join(f"--{name.replace('_', '-')}" for name in flags)


def _rows(amount: str, total: int) -> int:
    number = amount.removesuffix("%")
    if not number.isdecimal():
        raise UserError(f"--skip takes a number of rows or a share such as 50%, not {amount!r}.")
    return int(number) if number == amount else total * int(number) // 100
