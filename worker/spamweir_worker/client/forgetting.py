"""Having the learner forget reports or erase a text, and checking that it did."""

from collections.abc import Mapping
from typing import NamedTuple

from spamweir.errors import UserError
from spamweir.feedback.locating import lesson_keys, sample_keys
from spamweir.messages import Message
from spamweir.store.lessons import Entry, Forgotten, lessons_in
from spamweir.store.selection import Selection
from spamweir_worker.client.live import read_model, stored_reports
from spamweir_worker.client.sending import await_learner, delete_commands, send_commands
from spamweir_worker.config.settings import Cluster, Input
from spamweir_worker.control import Erase, Forget, ForgetUsers
from spamweir_worker.formats.registry import decoder_for


class Erasure(NamedTuple):
    """What the live model holds of one text."""

    messages: set[Message]
    """The forms in which the model may have learned it."""
    lesson_keys: set[bytes]
    reports: int
    samples: int


def forget_reports(cluster: Cluster, selection: Selection) -> int:
    """Send the command, wait for the learner, and return how many reports it forgot.

    Raises UserError if a selected report is still in the model afterwards.
    """
    chosen = stored_reports(read_model(cluster).entries, selection.covers)
    await_learner(cluster, send_commands(cluster, [_command_for(selection)]))
    if left := chosen & stored_reports(read_model(cluster).entries):
        raise UserError(
            f"{len(left):,} of {len(chosen):,} reports are still in the model. Either the learner "
            "is of a release that lacks this command, or its clock is ahead of this machine's."
        )
    return len(chosen)


def find_text(cluster: Cluster, text: str) -> Erasure:
    """`text` is as it was reported, such as a raw mail, or as a lesson shows it."""
    log = read_model(cluster)
    decoder = decoder_for(Input(log.wiring.format) if log.wiring else Input())
    forms = {it for it in (Message(text), decoder.parse_reported(text)) if it.text.strip()}
    return _erasure(log.entries, lesson_keys(log.entries, forms), forms)


def find_lesson(cluster: Cluster, key: bytes) -> Erasure:
    """Raises UserError unless the model has this lesson, or has erased it already."""
    entries = read_model(cluster).entries
    if key not in entries and key not in _marked(entries):
        raise UserError("The model has no lesson with that id: see spamweir model lessons.")
    return _erasure(entries, {key}, set())


def erase(cluster: Cluster, erasure: Erasure) -> None:
    """Remove a text from the model and the control topic, sending only hashes."""
    try:
        entries, end = _erase_entries(cluster, erasure.lesson_keys)
        # Samples are sought only now that the learner can draw the text into no new one.
        if samples := sample_keys(entries, erasure.messages):
            _erase_entries(cluster, samples)
        delete_commands(cluster, before=end)
    except UserError as error:
        raise UserError(f"{error} The erasure is unfinished: run this command again.") from None


def _command_for(selection: Selection) -> Forget | ForgetUsers:
    if selection.reporter is not None or selection.operator:
        return Forget(selection.reporter, selection.since)
    return ForgetUsers(selection.anonymous, selection.since)


def _erasure(entries: Mapping[bytes, Entry], keys: set[bytes], forms: set[Message]) -> Erasure:
    lessons = [lesson for key, lesson in lessons_in(entries).items() if key in keys]
    messages = forms | {lesson.message for lesson in lessons}
    reports = sum(len(lesson.votes) for lesson in lessons)
    return Erasure(messages, keys, reports, len(sample_keys(entries, messages)))


def _erase_entries(cluster: Cluster, keys: set[bytes]) -> tuple[Mapping[bytes, Entry], int]:
    """Returns the model's entries afterwards, and the offset after the command."""
    (end,) = send_commands(cluster, [Erase(sorted(keys))])
    await_learner(cluster, [end])
    entries = read_model(cluster).entries
    if keys & entries.keys() or keys - _marked(entries):
        raise UserError("The learner has not erased the text: upgrade it to this release.")
    return entries, end


def _marked(entries: Mapping[bytes, Entry]) -> set[bytes | None]:
    return {entry.subject for entry in entries.values() if isinstance(entry, Forgotten)}
