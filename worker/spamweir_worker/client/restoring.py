"""Replacing the live model with a model file's entries."""

import uuid
from collections.abc import Mapping
from typing import NamedTuple

from spamweir.errors import UserError
from spamweir.feedback.forgetting import restorable
from spamweir.store.lessons import Entry, encode_entry
from spamweir_worker.client.live import find_model, read_model, stored_reports
from spamweir_worker.client.sending import await_learner, earliest_command, send_commands
from spamweir_worker.config.settings import Cluster
from spamweir_worker.control import Restore, RestoreChunk, in_chunks


class Restored(NamedTuple):
    """Numbers of reports."""

    restored: int
    left_out: int
    removed: int
    """Those of the live model that the file lacks."""


def restore_checked(cluster: Cluster, entries: Mapping[bytes, Entry]) -> Restored:
    """Restore what has not been forgotten. Raises UserError if that is nothing."""
    log = find_model(cluster)
    live = log.entries if log else {}
    # The learner leaves forgotten texts out too, but they must not enter the control topic.
    kept, offered = restorable(entries, live), stored_reports(entries)
    if not stored_reports(kept):
        cause = f"spamweir forget has undone all {len(offered):,} reports in the file"
        raise UserError(
            f"There is nothing to restore: {cause if offered else 'the file has no lessons'}. "
            "The live model is unchanged."
        )
    restore_model(cluster, kept)
    now = stored_reports(read_model(cluster).entries)
    if not offered & now:
        raise UserError(
            "The learner has restored none of the file's reports. If it is of an older release, "
            "upgrade it and restore again."
        )
    return Restored(len(offered & now), len(offered - now), len(stored_reports(live) - now))


def restore_model(cluster: Cluster, entries: Mapping[bytes, Entry]) -> None:
    """Replace the live model in one step, and wait until that is done."""
    name = uuid.uuid4().hex
    encoded = ((key, encode_entry(entry)) for key, entry in entries.items())
    parts = (RestoreChunk(name, chunk) for chunk in in_chunks(encoded, lambda item: len(item[1])))
    ends = send_commands(cluster, parts)
    restore = Restore(name, start=ends[0] - 1 if ends else 0, size=len(entries))
    await_learner(cluster, send_commands(cluster, [restore]))
    if ends and earliest_command(cluster) > restore.start:  # The learner refuses half a model.
        raise UserError(
            f"Topic {cluster.control_topic} dropped parts of the model before a worker had "
            "restored it. Check its retention.ms and retention.bytes, and restore again."
        )
