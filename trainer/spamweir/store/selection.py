"""Which votes an operator's command names. The learner and the command line both ask here."""

from typing import NamedTuple

from spamweir.store.lessons import Vote, stored_names

BEGINNING = -(2**63)
END = 2**63 - 1


class Selection(NamedTuple):
    """Users' votes: one reporter's, the anonymous ones, or with neither given, everyone's."""

    reporter: str | None = None
    anonymous: bool = False
    since: int | None = None
    operator: bool = False
    """The operator's labels and seeds too."""

    @property
    def start(self) -> int:
        return BEGINNING if self.since is None else self.since

    @property
    def is_everyone(self) -> bool:
        return self.reporter is None and not self.anonymous

    def covers(self, vote: Vote, until: int = END) -> bool:
        return self._covers_voter(vote) and vote.is_between(self.start, until)

    def _covers_voter(self, vote: Vote) -> bool:
        if vote.origin != "user":
            return self.operator
        if self.reporter is not None:
            return vote.reporter in stored_names(self.reporter)
        return vote.reporter is None or not self.anonymous
