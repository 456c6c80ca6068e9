from collections import Counter
from itertools import takewhile

from hypothesis import given
from hypothesis import strategies as st

from spamweir_worker.formats.read_history import ReadHistory

slices = st.lists(st.lists(st.sampled_from([None, "no_text", "not_json"]), min_size=1))


@given(slices)
def test_it_counts_from_the_last_readable_record_across_slices_and_restarts(slices):
    history = ReadHistory()
    for reasons in slices:
        refusals = {row: reason for row, reason in enumerate(reasons) if reason}
        history = ReadHistory.of_group([history.after(len(reasons), refusals).encode()])

    records = [reason for reasons in slices for reason in reasons]
    assert history.has_read == (None in records)
    assert history.unreadable == Counter(takewhile(bool, reversed(records)))


def test_the_stored_forms_are_read():
    stored = '{"has_read":true,"unreadable":{"no_text":2},"time":7}'
    assert ReadHistory.of_group([stored]) == ReadHistory(True, False, {"no_text": 2}, 7)
    assert ReadHistory.of_group(["spamweir: start"]) == ReadHistory(skipped_ahead=True)
    assert ReadHistory.of_group([]) == ReadHistory()


@given(st.none() | st.text().filter(lambda text: "{" not in text))
def test_an_offset_that_another_program_set_lifts_the_guard(metadata):
    assert ReadHistory.of_group([metadata, ReadHistory(time=1).encode()]).has_read
