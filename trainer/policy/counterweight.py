"""Unreported traffic, learned as ham, makes up for the ham that users never report."""

from collections.abc import Sequence

from trainer.policy.draft import Draft


class Counterweight:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._pool: list[str] = []

    def offer(self, texts: Sequence[str]) -> None:
        self._pool = [*self._pool, *texts][-2000:]

    def spend(self, now: int) -> None:
        pass
