"""Reports that the guard has held back: finding them, and having the learner accept them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from spamweir.errors import UserError
from spamweir.store.lessons import Entry, Vote, lessons_in
from spamweir.store.selection import Selection
from spamweir_worker.client.live import StoredReport, read_model, stored_reports
from spamweir_worker.client.sending import await_learner, send_commands
from spamweir_worker.config.settings import Cluster
from spamweir_worker.control import Accept


class UserReport(NamedTuple):
    key: bytes
    text: str
    vote: Vote


def user_reports(entries: Mapping[bytes, Entry]) -> Iterator[UserReport]:
    for key, lesson in lessons_in(entries).items():
        votes = (vote for vote in lesson.votes if vote.origin == "user")
        yield from (UserReport(key, lesson.text, vote) for vote in votes)


def held_reports(entries: Mapping[bytes, Entry]) -> list[UserReport]:
    """The newest first."""
    held = (report for report in user_reports(entries) if report.vote.held)
    return sorted(held, key=lambda report: -report.vote.learned_at)


def accept_held(cluster: Cluster, command: Accept) -> int:
    """Send the command, wait for the learner, and return how many reports it accepted.

    Raises UserError if a report that the command names is still held afterwards.
    """
    selection = Selection(command.reporter, command.anonymous)

    def still_held() -> set[StoredReport]:
        entries = read_model(cluster).entries
        return stored_reports(entries, lambda vote: vote.held and selection.covers(vote))

    if not (chosen := still_held()):
        return 0
    await_learner(cluster, send_commands(cluster, [command]))
    if left := chosen & still_held():
        raise UserError(
            f"{len(left):,} of {len(chosen):,} reports are still held. Either the learner is "
            "of a release that cannot accept reports, or its clock is ahead of this machine's."
        )
    return len(chosen)
