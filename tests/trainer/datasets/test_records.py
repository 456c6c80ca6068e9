import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.errors import UserError

GOOD = '{"text": "hi", "label": "ham"}\n'


@given(
    st.lists(st.tuples(st.text(), st.booleans()), min_size=1, max_size=5),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
    st.booleans(),
)
def test_what_json_writes_comes_back(rows, written, encoding, escaped, as_array):
    records = [{"label": bad, "text": text} for text, bad in written]
    lines = [
        json.dumps(each, ensure_ascii=escaped) for each in ([records] if as_array else records)
    ]
    assert rows("\r\n\r\n".join(lines).encode(encoding), "rows") == written


def test_json_that_is_not_quite_strict(rows):
    content = GOOD * 600 + '{"text": "cut \\ud83d", "label": 1, "x": NaN}\n{"text": 7, "label": 0}'
    assert rows(content, "a.jsonl")[599:] == [("hi", False), ("cut \ud83d", True), ("7", False)]


def test_ids_keep_their_type_and_every_record_is_a_row(messages):
    content = '{"id": 7, "text": "a"}\n{"id": "x", "text": null}\n{"text": "b"}\n'
    assert messages(content, "rows") == [("a", 7), ("", "x"), ("b", None)]


def test_nested_fields(messages):
    content = '{"sms": {"body": "hello", "to": "you all"}}\n{"sms": null}\n'
    assert messages(content, "rows") == [("hello", None), ("", None)]
    assert messages(content, "rows", text_columns=["sms.to"])[0] == ("you all", None)


def test_a_field_of_raw_mail(messages):
    content = json.dumps({"text": "Subject: =?utf-8?q?hi?=\n\nthere"})
    assert messages(content, "rows", format="email") == [("hi\nthere", None)]


@pytest.mark.parametrize("good_lines", [1, 600])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('{"text": "cut', "not valid JSON"),
        ("[1]", "expected a JSON object"),
        ('{"text": ["a"], "label": "ham"}', "'text' is not a string"),
        ('{"text":' + "[" * 100_000, "the JSON nests too deeply"),
    ],
    ids=range(4),
)
def test_a_bad_line_is_named(rows, good_lines, bad, message):
    with pytest.raises(UserError, match=f" {good_lines + 1}: {message}"):
        rows(GOOD * good_lines + bad, "a.jsonl")


def test_an_indented_object_is_one_message(messages):
    record = {"id": 7, "text": "hi", "links": [{"host": "example.org"}]}
    assert messages(json.dumps(record, indent=2), "one.json") == [("hi", 7)]


@pytest.mark.parametrize(
    "table",
    [{"text": {"0": "win a prize now", "1": "ok"}}, {"name": "May", "data": [{"text": "hi"}]}],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_table_inside_one_object_is_not_taken_for_one_message(messages, table, indent):
    with pytest.raises(UserError, match="Save one record for each message"):
        messages(json.dumps(table, indent=indent), "table.json")


def test_nan_is_a_missing_value(rows, messages):
    content = GOOD + '{"text": NaN, "label": "spam", "id": NaN}\n{"text": "so", "label": NaN}'
    assert rows(content, "rows.jsonl") == [("hi", False), ("", True)]
    assert messages(content, "rows.jsonl") == [("hi", None), ("", None), ("so", None)]


def test_mail_in_a_field_is_not_decoded_again(rows):
    mail = "Content-Type: text/plain; charset=koi8-r\n\nПривет"
    [(text, _)] = rows(json.dumps({"text": mail, "label": "ham"}), "rows.jsonl", format="email")
    assert text.strip() == "Привет"
