"""Reports that the guard has held back: finding them, and having the learner accept them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from spamweir.errors import UserError
from spamweir.store.lessons import Entry, Lesson, Vote, storable_reporter
from spamweir_worker.client.live import read_model
from spamweir_worker.client.sending import await_learner, send_commands
from spamweir_worker.config.settings import Cluster
from spamweir_worker.control import Accept


class UserReport(NamedTuple):
    key: bytes
    text: str
    vote: Vote


def user_reports(entries: Mapping[bytes, Entry]) -> Iterator[UserReport]:
    for key, entry in entries.items():
        if isinstance(entry, Lesson):
            votes = (vote for vote in entry.votes if vote.origin == "user")
            yield from (UserReport(key, entry.text, vote) for vote in votes)


def held_reports(entries: Mapping[bytes, Entry]) -> list[UserReport]:
    """The newest first."""
    held = (report for report in user_reports(entries) if report.vote.held)
    return sorted(held, key=lambda report: -report.vote.learned_at)


def accept_held(cluster: Cluster, command: Accept) -> int:
    """Send the command, wait for the learner, and return how many reports it accepted.

    Raises UserError if a report that the command names is still held afterwards.
    """
    chosen = {
        (report.key, report.vote.reporter, report.vote.time)
        for report in held_reports(read_model(cluster).entries)
        if _names(command, report.vote)
    }
    if not chosen:
        return 0
    await_learner(cluster, send_commands(cluster, [command]))
    are_held = [
        vote.held
        for key, _, vote in user_reports(read_model(cluster).entries)
        if (key, vote.reporter, vote.time) in chosen
    ]
    if any(are_held):
        raise UserError(
            f"{sum(are_held):,} of {len(chosen):,} reports are still held. Either the learner is "
            "of a release that cannot accept reports, or its clock is ahead of this machine's."
        )
    return len(are_held)


def _names(command: Accept, vote: Vote) -> bool:
    if command.reporter is not None:
        return vote.reporter == storable_reporter(command.reporter)
    return vote.reporter is None or not command.anonymous
