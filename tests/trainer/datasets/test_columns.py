import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.errors import UserError

MAIL = "From: a@example.org\nSubject: note\n\n"


@pytest.mark.parametrize(
    "header", ["Subject,Message", "email_subject,Email Content", "主题,正文", "title,what it says"]
)
def test_subject_and_body_are_read_together(rows, messages, header):
    content = f"id,{header},label\n1,You won,,spam\n2,plans,See you at noon,ham\n"
    assert rows(content) == [("You won", True), ("plans\nSee you at noon", False)]
    assert messages(content) == [("You won", "1"), ("plans\nSee you at noon", "2")]


def test_a_subject_in_json_and_a_subject_alone(rows):
    record = json.dumps({"body": "See you", "subject": "plans", "label": "ham"})
    assert rows(record, "a.jsonl") == [("plans\nSee you", False)]
    assert rows("id,subject,label\n7,You won,spam\n") == [("You won", True)]


@pytest.mark.parametrize(("columns", "text"), [(["b", "1"], "two\none"), (["body"], "three")])
def test_given_text_columns_are_read_in_their_order(rows, columns, text):
    content = "subject,b,body,label\none,two,three,ham\n"
    assert rows(content, text_columns=columns) == [(text, False)]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("id,label\n", "m{}"),
        ("Email_ID,label\n", "mail number {}"),
        ("userId,label\n", "user {}"),
        ("Email No.,label\n", "Email {}"),
        ("message,label\n", "100{}"),
        ("sender,label\n", "someone"),
        ("file,label\n", "inmail.{}"),
        ("", "9f3a-77c{}"),
        ("", "2026-05-0{} 10:00"),
    ],
)
def test_an_id_is_never_the_text(rows, messages, header, cell):
    content = header + "".join(f"{cell.format(row)},ham\n" for row in range(10))
    for read in (rows, messages):
        with pytest.raises(UserError, match="found no text column"):
            read(content)


@given(
    st.lists(st.lists(st.sampled_from(["see you", "win it"]), min_size=1, max_size=3), max_size=9),
    st.sampled_from(
        [
            ("label,text\n", "ham,{text}"),
            ("text,label\n", "{text},ham"),
            ("", "7,ham,{text}{padding},SMS"),
            ("label,text,,,kind\n", "ham,{text}{padding},SMS"),
            ("label,text,v3,v4\n", "ham,{text}{padding}"),
        ]
    ),
)
def test_a_text_with_unquoted_commas_comes_back_whole(rows, written, layout):
    header, line = layout
    written = [["hello there"], *written]
    lines = [line.format(text=", ".join(each), padding="," * (3 - len(each))) for each in written]
    found = rows(header + "\n".join(lines))
    assert found == [(", ".join(each), False) for each in written]


@pytest.mark.parametrize("spam", ["Spam", "Promotion"])
def test_a_stray_cell_is_not_the_label_column(rows, spam):
    content = f"Body,Category,\nwin now,{spam},\nsee you,Work,\nand you,Work,\nwin, more,Spam\n"
    with pytest.raises(UserError, match=r"is neither spam nor ham.*--spam-label"):
        rows(content)


def test_raw_mail_in_cells_is_read_as_mail(rows):
    content = f'message,label\n"{MAIL}Win",spam\n"{MAIL}Hi",ham\n'
    assert rows(content) == [("note\nWin", True), ("note\nHi", False)]


def test_every_label_taken_as_ham_is_listed_and_can_be_skipped(rows):
    labels, notes = ["Junk mail", "Escalated", "Escalated", *"abcdefgh"], []
    content = "text,label\n" + "".join(f"see you,{label}\n" for label in labels)
    options = {"spam_labels": ["junk mail"], "note": notes.append}
    assert len(rows(content, **options)) == 11
    others = ", ".join(f"'{label}': 1" for label in "abcdefgh")
    assert notes[-1].endswith(f"1 spam ('Junk mail': 1), 10 ham ('Escalated': 2, {others})")
    assert len(rows(content, skip_labels=["ESCALATED"], **options)) == 9
    assert notes[-1].endswith(f"8 ham ({others}), 2 skipped ('Escalated': 2)")


def test_a_label_is_skipped_without_spam_label_and_must_occur(rows):
    content = "unsure,maybe so\nunsure,or not\nunsure,who knows\nspam,win now\n"
    assert rows(content, skip_labels=["unsure"]) == [("win now", True)]
    with pytest.raises(UserError, match="No row has the label 'usure' given by --skip-label"):
        rows(content, skip_labels=["unsure", "usure"])


@pytest.mark.parametrize("form", ["{}", "m-100{}", "<{}@example.org>"])
def test_ids_in_a_column_named_message_are_no_text(rows, form):
    with pytest.raises(UserError, match="found no text column"):
        rows("message,label\n" + "".join(f"{form.format(n)},spam\n" for n in range(2, 7)))
