import json
import tracemalloc
from codecs import BOM_UTF8
from typing import get_args

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spamweir.messages import Message
from spamweir.reports import Report
from spamweir_worker.config.settings import FormatName, Input
from spamweir_worker.formats.json_values import MAX_VALUES_TO_REPAIR
from spamweir_worker.formats.registry import DECODERS, decoder_for
from spamweir_worker.formats.reports import MAX_REPORT_CHARACTERS
from spamweir_worker.kafka.codec.records import Records

documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["id", "text", "label"]), inner)
    ),
    max_leaves=6,
)
values = st.none() | st.binary() | documents.map(lambda each: json.dumps(each).encode())


def decode(*values, **settings):
    messages, ids, refusals = decoder_for(Input(**settings)).decode_messages(Records.of(values))
    return messages.texts, ids, refusals


def decode_reports(records, **settings):
    return decoder_for(Input(**settings)).decode_reports(records)


@pytest.mark.parametrize(
    ("value", "text", "id_"),
    [
        (b'{"id": "m1", "text": "hi", "other": [1, {}]}', "hi", "m1"),
        (b'{"text": ""}', "", None),
        (
            b'{"id": 123456789012345678901234567890, "text": "hi"}',
            "hi",
            123456789012345678901234567890,
        ),
        (b'{"id": {"$oid": "5f"}, "text": "hi"}', "hi", {"$oid": "5f"}),
        (b'\xef\xbb\xbf{"text": "hi"}\r\n', "hi", None),
        (rb'{"text": "\ud83d\ude00"}', "😀", None),
        (rb'{"id": "\udc00", "text": "cut \ud83d"}', "cut ?", "?"),
        (b'{"text": "caf\xe9"}', "caf\ufffd", None),
        (b'{"text": "two\nlines"}', "two\nlines", None),
        (b'{"text": "hi", "rating": NaN}', "hi", None),
        (b'{"text": "hi", "deep": ' + b"[" * 200 + b"]" * 200 + b"}", "hi", None),
    ],
)
def test_json_as_real_producers_write_it(value, text, id_):
    assert decode(value) == ([text], [id_], {})


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (None, "null_value"),
        (b"", "not_json"),
        (b'{"text": "a"} {"text": "b"}', "not_json"),
        (b'{"text": null}', "no_text"),
        (b"{}", "no_text"),
        (b'{"text": ["a"]}', "wrong_type"),
        (b'"just a string"', "wrong_type"),
        (b'{"text": "a", "b": ' + b"[" * 100_000, "too_deep"),
    ],
    ids=lambda each: repr(each)[:30],
)
def test_a_refusal_leaves_its_neighbours_alone(value, reason):
    good = b'{"id": 1, "text": "fine"}'
    assert decode(good, value, good) == (["fine", "fine"], [1, 1], {1: reason})


def test_nested_and_several_text_fields():
    rows = [
        {"meta": {"message-id": 7}, "subject": "Hi", "body": {"plain": "there"}},
        {"meta": None, "subject": None, "body": {"plain": "only"}},
        {"body": None},
    ]
    decoded = decode(
        *(json.dumps(row).encode() for row in rows),
        text_field=("subject", "body.plain"),
        id_field="meta.message-id",
    )
    assert decoded == (["Hi\nthere", "only"], [7, None], {2: "no_text"})


def test_mail_is_named_by_its_message_id():
    mail = b"Message-ID: <1@example.com>\r\nSubject: =?utf-8?b?5YWN6LS5?=\r\n\r\nbody"
    assert decode(mail, None, format="email") == (
        ["免费\nbody"],
        ["<1@example.com>"],
        {1: "null_value"},
    )


@given(st.lists(values), st.sampled_from(list(DECODERS)))
def test_each_record_is_a_message_or_a_refusal(values, format_):
    texts, ids, refusals = decode(*values, format=format_)
    assert len(texts) == len(ids) == len(values) - len(refusals)
    assert all(isinstance(text, str) for text in texts)


@given(st.lists(values))
def test_each_record_is_a_report_or_a_refusal(values):
    reports, refusals = decode_reports(Records.of(values))
    assert len(reports) == len(values) - len(refusals)


def test_a_report_cannot_claim_to_be_the_operators():
    value = b'{"text": "hi", "label": " Spam", "reporter": 7, "operator": true, "time": 1}'
    records = Records.of([value])
    assert decode_reports(records) == (
        [Report(Message("hi"), "spam", "7", records.timestamps[0])],
        {},
    )


def test_an_empty_reporter_is_an_unknown_user():
    value = b'{"text": "hi", "label": "spam", "reporter": ""}'
    (report,), _ = decode_reports(Records.of([value]))
    assert report.reporter is None


def test_mending_is_refused_for_millions_of_values_but_not_for_a_long_text():
    crowded = b'{"text": "hi", "other": [' + b"{}," * MAX_VALUES_TO_REPAIR + b"1]}"
    wordy = b'{"text": "' + rb"\",[" * MAX_VALUES_TO_REPAIR + b'"}'
    texts, _, refusals = decode(crowded, BOM_UTF8 + crowded, BOM_UTF8 + wordy)
    assert refusals == {1: "too_large"}
    assert [text[:3] for text in texts] == ["hi", '",[']


BRACED = st.lists(
    st.sampled_from(['"text":"a"', '"x":', *'{}[]",\\\n', "}{", '"x":"', '"x":[{', "{}],"]),
    max_size=5,
).map(lambda pieces: f"{{{''.join(pieces)}}}".encode())


@given(st.lists(BRACED, max_size=4))
@example([b'{"text":"a"}', b'{"text":\n"b"}'])
@example([b'{"x":"}', b'{","text":"a"}{"text":"b"}'])
@example([b'{"x":"\\}', b'{","text":"a"}{"text":"b"}'])
@example([b'{"x":[{}', b'{}],"text":"a"}{"text":"b"}'])
@example([b'{"text":', b'"a"}{"text":"b"}'])
@example([b'{"text":"a"}{"text":"b"}', b""])
def test_a_value_is_read_the_same_whatever_its_neighbours(values):
    decode = decoder_for(Input()).decode_messages
    alone = [decode(Records.of([value])) for value in values]

    together = decode(Records.of(values))

    assert together.messages.texts == [text for each in alone for text in each.messages.texts]
    assert together.refusals == {
        row: each.refusals[0] for row, each in enumerate(alone) if each.refusals
    }


def test_a_value_of_many_documents_makes_no_object_of_each():
    records, decoder = Records.of([b"{}" * 2_000_000]), decoder_for(Input())
    decode(b"{}")  # Loading the kernel takes memory too.
    tracemalloc.start()
    try:
        assert decoder.decode_messages(records).refusals == {0: "too_large"}
        assert tracemalloc.get_traced_memory()[1] < 4 * len(records.values.buffer)
    finally:
        tracemalloc.stop()


def test_a_report_too_long_to_learn_from_in_bounded_memory_is_refused():
    sizes = MAX_REPORT_CHARACTERS, MAX_REPORT_CHARACTERS + 1
    values = [b'{"label": "spam", "text": "%b"}' % (b"a" * size) for size in sizes]
    reports, refusals = decoder_for(Input()).decode_reports(Records.of(values))
    assert (len(reports), refusals) == (1, {1: "too_large"})


def test_the_flag_offers_exactly_the_formats_that_have_a_decoder():
    assert set(get_args(FormatName)) == set(DECODERS)


@pytest.mark.parametrize(
    ("format_", "text"),
    [("json", "Subject: Hi\n\nthere"), ("text", "Subject: Hi\n\nthere"), ("email", "Hi\nthere")],
)
def test_the_format_says_what_a_reported_text_means(format_, text):
    value = rb'{"text": "Subject: Hi\n\nthere", "label": "spam"}'
    (report,), _ = decode_reports(Records.of([value]), format=format_)
    assert report.message == Message(text)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b'{"label": "spam"}', "no_text"),
        (b'{"text": "", "label": "spam"}', "no_text"),
        (b'{"text": "hi"}', "unknown_label"),
        (b'{"text": "hi", "label": "eggs"}', "unknown_label"),
        (b'{"text": "hi", "label": 1}', "wrong_type"),
        (b'{"text": "hi", "label": "spam", "reporter": 1.5}', "wrong_type"),
    ],
)
def test_a_refused_report_says_what_is_wrong(value, reason):
    assert decode_reports(Records.of([value])) == ([], {0: reason})
