import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.datasets import read_corpus
from spamweir.errors import UserError

EXPECTED = [("Win a prize, now", True), ("See you at noon", False), ("Is it raining?", False)]
BODY = 'spam,"Win a prize, now"\nham,See you at noon\nham,Is it raining?\n'
CLEAN = "label,text\n" + BODY
CHINESE = [
    ("恭喜您获得一等奖，请点击链接免费领取", True),
    ("我们明天下午三点在公司门口见面吧", False),
]


def labelled(header, spam, ham):
    return header + "\n" + "".join(f'"{text}",{spam if bad else ham}\n' for text, bad in EXPECTED)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        BODY,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n , \n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace('"', ""),
        CLEAN.replace("m,", "m, "),
        CLEAN.replace("m,", "m;").replace("l,", "l;"),
        BODY.replace("m,", "m\t"),
        BODY.replace("m,", "m\t").replace('"', ""),
        "v1,v2\n" + BODY,
        "My messages, 2026\n\n" + CLEAN,
        "Messages\n\nv1,v2\n" + BODY,
        "Type,export\nComment,for the team\n" + CLEAN,
        "sep=,\n" + CLEAN,
        labelled("CONTENT,CLASS", 1, 0),
        labelled("text,spam", "1.0", "0.0"),
        labelled("words,is_spam", "TRUE", "false"),
        labelled("短信内容,标签", "垃圾", "正常"),
        labelled("Message ,Category", " Spam.", "not spam"),
        labelled("text,type,verdict", "sms,spam", "sms,ham"),
        labelled("text,predicted,label", "ham,spam", "spam,ham"),
        labelled("a,b,c", "Ann,spam", "Bo,ham"),
    ],
)
@pytest.mark.parametrize("name", ["rows.csv", "rows"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(rows, content, name):
    assert rows(content, name) == EXPECTED


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le", "utf-8-sig"])
def test_encodings(rows, encoding):
    assert rows("".join(f"{t},{s:d}\n" for t, s in CHINESE).encode(encoding)) == CHINESE


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le"])
def test_an_encoding_that_shows_late(rows, encoding):
    content = "see you at noon today,0\n" * 60_000 + "Win “£100” now,1\n"
    assert rows(content.encode(encoding))[-1] == ("Win “£100” now", True)


def test_a_charset_that_one_message_declares_does_not_overrule_utf8(rows):
    content = "<meta charset=koi8-r>,1\n" + "see you at noon today,0\n" * 60_000 + "Привет,0\n"
    assert rows(content)[-1] == ("Привет", False)


def test_a_code_page_is_reported_with_words_to_check_it_by(rows):
    notes, content = [], "see you at noon today,0\n" * 50 + "You won £100,1\n"
    rows(content.encode() + b"It costs \xa35,0\n", note=notes.append)
    assert "Windows-1252 (if 'Â£100,1' is garbled, give --encoding)" in notes[0]


texts = st.text(st.sampled_from('ab1 ,;|\t"\n\\é免😀'), min_size=1).filter(str.strip)


@given(
    st.lists(st.tuples(texts.map("x".__add__), st.booleans()), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([1, -1]),
)
def test_what_a_spreadsheet_writes_comes_back(rows, written, separator, quoting, order):
    file = io.StringIO()
    cells = [("text", "label")] + [(text, "spam" if bad else "ham") for text, bad in written]
    csv.writer(file, delimiter=separator, quoting=quoting).writerows(row[::order] for row in cells)
    assert rows(file.getvalue()) == written


PIECES = [*'01 ,;\t"\n{}[]:', "spam", "ham", "text", "label", '{"text":', '"a"']


@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.binary(),
    st.sampled_from(["a.csv", "a.jsonl", "spam"]),
    st.sampled_from([(), ("1",)]),
)
def test_any_content_is_read_or_clearly_refused(rows, messages, content, name, spam_labels):
    for read in (rows, messages):
        with suppress(UserError):
            assert all(
                type(text) is str for text, _ in read(content, name, spam_labels=spam_labels)
            )


@pytest.mark.parametrize("second", ['"and so" on', 'she said"'])
def test_stray_quotes_in_a_tsv_swallow_no_rows(rows, second):
    assert rows(f'ham\t"Hello\nspam\t{second}\n', "sms") == [('"Hello', False), (second, True)]


def test_what_was_chosen_and_skipped_is_told(rows):
    notes = []
    rows("Title\nv1,v2,\nham,a,b\n\n,no label\nspam,\nham,fine\n", note=notes.append)
    assert [note.partition(": ")[2] for note in notes] == [
        "ascii, separated by commas; text in 'v2', label in 'v1'",
        "title rows skipped: 1",
        "empty rows skipped: 1",
        "texts joined again that spilled into the next columns: 1 (the first is row 3)",
        "rows with no text: 1 (the first is row 6)",
        "1 spam, 2 ham",
        "rows skipped for having no label: 1 (the first is row 5)",
    ]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (labelled("text,label", "bad", "good"), {"spam_labels": ("BAD",)}),
        (labelled("text,is_ham", 0, 1), {"spam_labels": ("0",)}),
        (labelled("a,b,c", "ham,spam", "spam,ham"), {"label_column": "c"}),
        (labelled("a,b,c", "ham,spam", "spam,ham"), {"label_column": "3"}),
        (labelled("Words,text,label", "x,1", "y,0"), {"text_columns": ["words"]}),
    ],
)
def test_flags_settle_doubt(rows, content, options):
    assert rows(content, **options) == EXPECTED


@pytest.mark.parametrize("header", ["", "a,b\n"])
def test_rows_of_an_unknown_ham_label_are_not_taken_for_a_header(rows, header):
    content = header + "good,hi\ngood,ok\nbad,win now\ngood,see you\n"
    assert [bad for _, bad in rows(content, spam_labels=("bad",))] == [False, False, True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "\nspma,oops\n", "row 6: the label 'spma'"),
        ("spma,Win a prize now or never!\n" + BODY, "row 1: the label 'spma'"),
        (labelled("text,label", 1, 2), "--spam-label"),
        (labelled("text,is_ham", 0, 1), "seems to mark ham"),
        (labelled("a,b,c", "ham,spam", "spam,ham"), "could be in 'b' or 'c'"),
        ("a,b,label\nsee you soon,buy it now,spam\n", "Choose with --text-column"),
        ("text,when\nhello,today\n", "found no label column"),
        (
            "text,sender,label\nhello, you,ann,\nhi, you,bo,ham,x\n" + "ok,bo,ham\n" * 3,
            "row 3: there are more cells",
        ),
        (CLEAN + 'ham,"open\nham,more\n', "line 5: a quoted cell is broken"),
        ("label,text\n", "no labelled rows"),
        ("", "no labelled rows"),
        ("text,label\nhello,0,1\n" + "ok then,0\n" * 3, "row 2: there are more cells"),
        (
            "spam,恭喜您获得一等奖\n".encode() * 9 + "ham,明天下午见面吧\n".encode("gbk") * 9,
            "line 10: a",
        ),
        (f"spam,{CHINESE[0][0]}\n".encode() * 50 + b"ham,\xa35\n", "line 51: a character"),
    ],
    ids=lambda value: "binary" if isinstance(value, bytes) else None,
)
def test_doubt_and_damage_are_named(rows, content, message):
    with pytest.raises(UserError, match=message):
        rows(content)


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("ID,text\n7,hello\n8,\n", "a.csv", [("hello", "7"), ("", "8")]),
        ('text\n"a, b"\nc; d\n', "a.csv", [("a, b", None), ("c; d", None)]),
        ("sender,words\nann,see you soon\n", "a.csv", [("see you soon", None)]),
        ("ham\tsee you\nspam\twin\n", "a", [("see you", None), ("win", None)]),
        ('Hi, you\n\n"Win, now\n\n', "a.txt", [("Hi, you", None), ("", None), ('"Win, now', None)]),
        ("yes, see you then\n", "a.txt", [("yes, see you then", None)]),
        ("Message, from your bank\nok\n", "a", [("Message, from your bank", None), ("ok", None)]),
        ("1,000 free texts\n", "a", [("1,000 free texts", None)]),
        ("text\n", "a", [("text", None)]),
        ("spam,win\n", "a", [("win", None)]),
        ("id,text\n1,hi\n", "a", [("hi", "1")]),
        ("May export\n\ntext\nhello\n", "a.csv", [("hello", None)]),
        ("v1,v2\nham,hi\n", "a.csv", [("hi", None)]),
        ("", "a.txt", []),
    ],
)
def test_messages_need_no_labels(messages, content, name, expected):
    assert messages(content, name) == expected


def test_the_text_format_takes_every_line_as_it_is(messages):
    assert messages('text\n{"a": 1}\n', format="text") == [("text", None), ('{"a": 1}', None)]


@pytest.mark.parametrize(
    ("name", "spam", "ham"),
    [
        ("SMSSpamCollection", 747, 4827),
        ("spam.csv", 747, 4825),
        ("spam.xlsx", 747, 4825),
        ("chinesespam.xlsx", 50, 100),
        ("Youtube01-Psy.csv", 175, 175),
    ],
)
def test_public_files_load_with_no_flags(corpora, name, spam, ham):
    corpus = read_corpus([corpora / "originals" / name])
    assert (corpus.is_spam.sum(), len(corpus)) == (spam, spam + ham)
    assert all(corpus.texts)


@pytest.mark.parametrize("text", ["恭喜您获得一等奖", "Вы выиграли приз", "a real \ufffd sign £"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_stray_byte_in_utf8_is_named_and_garbles_nothing(rows, text, encoding):
    content = (f"spam,{text}\n" * 900).encode(encoding) + b"ham,\xa35\nham,ok\n"
    with pytest.raises(UserError, match="line 901: a character is cut short"):
        rows(content)


@pytest.mark.parametrize(
    "header", ["संदेश,लेबल", "ข้อความ,ประเภท", "What the user sent us,Is this spam or not?", "0,1"]
)
def test_a_header_of_unknown_names_is_no_row(rows, header):
    assert rows(f"{header}\nWin a prize,1\nSee you,0\nAt noon,0\n") == [
        ("Win a prize", True),
        ("See you", False),
        ("At noon", False),
    ]


def test_replies_that_open_with_yes_and_no_stay_whole(messages):
    lines = ["Yes, I will come", "No, thanks a lot"]
    assert messages("\n".join(lines), "replies.txt") == [(line, None) for line in lines]


@pytest.mark.parametrize("encoding", ["cp437", "mac-roman", "utf-8", "utf-16"])
def test_a_given_encoding_overrules_detection(rows, encoding):
    assert rows("spam,£5 für Zoë\n".encode(encoding), encoding=encoding) == [("£5 für Zoë", True)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_given_encoding_that_does_not_fit_is_named(rows, encoding):
    with pytest.raises(UserError, match=f"is not in {encoding}"):
        rows(b"spam,\xa35 now\n", encoding=encoding)
