"""The checks that a user's report must pass, whichever format carried it."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

from spamweir.messages import Message
from spamweir.reports import Report, ReportLabel
from spamweir_worker.formats.decoder import DecodedReports, missing_text_reason
from spamweir_worker.formats.reasons import Refusals
from spamweir_worker.kafka.codec.records import Records

MAX_REPORT_CHARACTERS = 5_000_000
"""A lesson keeps a hundredth of this, but finding that part takes over 20 bytes a character."""

_LABELS: dict[str, ReportLabel] = {label: label for label in get_args(ReportLabel)}


def validate_reports(
    records: Records, values: Sequence[Any], refusals: Refusals, parse: Callable[[str], Message]
) -> DecodedReports:
    """Takes a `schemas.LenientReport` or None for each record, and refuses the incomplete ones.

    Each report counts as a user's and has its record's time, whatever else its value claims.
    """
    reports = []
    times = records.plausible_timestamps.tolist()
    for row, (sent, time) in enumerate(zip(values, times, strict=True)):
        if sent is None or not sent.text or sent.text.isspace():
            refusals.setdefault(row, missing_text_reason(records, row))
        elif (label := _LABELS.get((sent.label or "").strip().lower())) is None:
            refusals[row] = "unknown_label"
        elif len((message := parse(sent.text)).text) > MAX_REPORT_CHARACTERS:
            refusals[row] = "too_large"
        else:
            reporter = None if sent.reporter in (None, "") else str(sent.reporter)
            reports.append(Report(message, label, reporter, time))
    return DecodedReports(reports, refusals)
