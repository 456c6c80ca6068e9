import base64
import binascii
import quopri
from email.message import EmailMessage
from email.policy import SMTP

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamweir.mail import HIDDEN_MARK, MAX_TEXT_BYTES, mail_id, mail_text
from spamweir.mail.parts import MAX_DEPTH, MAX_PARTS
from spamweir.messages import PAGE_BREAK

words = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=12)
sentences = st.lists(words, min_size=1, max_size=30).map(" ".join)


def pages(raw):
    return [page.strip() for page in mail_text(raw).split(PAGE_BREAK)]


def uuencoded(content):
    lines = (binascii.b2a_uu(content[at : at + 45]) for at in range(0, len(content), 45))
    return b"begin 644 file.zip\n%s`\nend\n" % b"".join(lines)


def multipart(*parts, boundary=b"cut", subtype=b"mixed"):
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b'Content-Type: multipart/%s; boundary="%s"\n\n%s--%s--\n' % (
        subtype,
        boundary,
        body,
        boundary,
    )


@given(
    sentences, sentences, sentences, words, st.sampled_from(["base64", "quoted-printable", "8bit"])
)
def test_reads_what_the_standard_library_writes(subject, plain, rich, name, encoding):
    mail = EmailMessage(policy=SMTP)
    mail["Subject"] = subject
    mail.set_content(plain, cte=encoding)
    mail.add_alternative(f"<p>{rich}</p>", subtype="html", cte=encoding)
    mail.add_attachment("private", filename=name * 8)
    shown, alternative = (page.split("\n") for page in pages(mail.as_bytes()))
    # The writer itself loses or adds spaces where it folds encoded words.
    assert shown[0].replace(" ", "") == subject.replace(" ", "")
    assert shown[1:] == [rich, name * 8]
    assert alternative == [shown[0], plain]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        (b"=?gb2312?B?w+K30cHsyKE=?=", "免费领取"),
        (b"Win =?ISO-8859-1?q?=A35_now?= today", "Win £5 now today"),
        (b"=?utf-8?q?=E5=85?=\r\n =?utf-8?q?=8D?=", "免"),
        (b"one\r\n two", "one two"),
        (b"=?no-such-charset?q?hello?=", "hello"),
        ("привет, мир".encode(), "привет, мир"),
    ],
)
def test_subjects(field, expected):
    assert mail_text(b"SUBJECT: " + field + b"\r\n\r\n") == expected


@pytest.mark.parametrize(
    ("declared", "real", "text"),
    [
        ("gb2312", "gbk", "镕基 免费"),
        ("gb2312", "gb18030", "恭喜😀"),
        ("ks_c_5601-1987", "cp949", "똠방각하"),
        ("x-sjis (a comment)", "cp932", "①無料"),
        ("ISO-8859-1", "cp1252", "“£5”"),
        ('"koi8-r"', "koi8-r", "привет"),
        ("iso-2022-jp", "iso-2022-jp", "無料"),
        ("us-ascii", "utf-8", "naïve café"),
        ("zlib", "utf-8", "naïve café"),
    ],
)
def test_charsets(declared, real, text):
    header = f"Content-Type: text/plain;\n charset={declared}\n\n"
    assert mail_text(header.encode() + text.encode(real)) == text
    assert mail_text(header + text) == text
    encoded = base64.b64encode(text.encode(real)).decode()
    assert mail_text(f"Content-Transfer-Encoding: base64\n{header}{encoded}…") == text


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_overrules_the_label(codec):
    header = b"Content-Type: text/plain; charset=koi8-r\nContent-Transfer-Encoding: base64\n\n"
    assert mail_text(header + base64.b64encode("\ufeffcafé".encode(codec))) == "café"


def test_html_may_declare_its_own_charset():
    markup = "<meta charset=koi8-r>да".encode("koi8-r")
    assert mail_text(b"Content-Type: text/html\n\n" + markup) == "да"
    assert mail_text(b"Content-Type: text/html; charset=latin1\n\n" + markup) == "ÄÁ"


@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        (b'filename*1="b.pdf"; filename*0=a', "ab.pdf"),
        (b"filename*0*=utf-8'en'%C3; filename*1*=%A9; filename*2=\"%41'.pdf\"", "é%41'.pdf"),
        (b"filename=plain.pdf; filename*=iso-8859-1''%E9.pdf", "é.pdf"),
        (rb'filename="a \"b\"; c.pdf"', 'a "b"; c.pdf'),
    ],
)
def test_file_names(parameters, name):
    assert mail_text(multipart(b"Content-Disposition: attachment; %s\n\nx" % parameters)) == name


@pytest.mark.parametrize(
    "raw",
    [
        b"Content-Transfer-Encoding: quoted-printable\n\nwin a pr= \t\r\nize",
        b"Content-Transfer-Encoding: quoted-printable\n\nwin a pr=\rize\n",
        b"Content-Transfer-Encoding: (why not) Quoted-Printable\n\nwin a pr=\nize",
        b"Content-Type: text/plain; format=flowed; DelSp=Yes\n\nwin a pr \r\nize",
        b'Content-Type: multipart/mixed; boundary*0=a; boundary*1="b"\n\n--ab\n\nwin a prize',
    ],
)
def test_what_was_split_is_joined(raw):
    assert mail_text(raw) == "win a prize"


@pytest.mark.parametrize(
    "content_type",
    [
        b"message/rfc822",
        b"message/global",
        b"application/octet-stream",
        b"text/plain; name=a.txt",
        b"application/x-unknown; name=a.EML",
    ],
)
@pytest.mark.parametrize(
    ("encoding", "encode"),
    [
        (b"8bit", bytes),
        (b"base64", base64.encodebytes),
        (b"quoted-printable", quopri.encodestring),
        (b"x-uuencode", uuencoded),
    ],
)
def test_an_enclosed_mail_is_a_page_of_its_own(content_type, encoding, encode):
    inner = b"From: a@b.example\nSubject: Inner\nContent-Transfer-Encoding: base64\n\nd2luIQ=="
    headers = b"Content-Type: %s\nContent-Transfer-Encoding: %s\n\n" % (content_type, encoding)
    assert pages(multipart(b"\nsee this", headers + encode(inner)))[1:] == ["Inner\nwin!"]


@pytest.mark.parametrize(
    ("subtype", "expected"),
    [
        (b"mixed", ["Hi\none\ntwo"]),
        (b"alternative", ["Hi\ntwo", "Hi\none"]),
        (b"related", ["Hi\none", "Hi\ntwo"]),
    ],
)
def test_a_page_holds_what_is_shown_together(subtype, expected):
    assert pages(b"Subject: Hi\n" + multipart(b"\none", b"\ntwo", subtype=subtype)) == expected


def test_a_related_image_makes_no_page():
    parts = b"\nhello", b"Content-Type: image/png; name=logo.png\n\nx"
    assert pages(multipart(*parts, subtype=b"related")) == ["hello\nlogo.png"]


def test_alternatives_that_say_the_same_are_one_page():
    parts = b"\nhello", b"Content-Type: text/html\n\n<p>hello"
    assert pages(multipart(*parts, subtype=b"alternative")) == ["hello"]


def test_an_empty_alternative_makes_no_page():
    parts = b"\n ", b"Content-Type: text/html\n\n<p>hello"
    assert pages(b"Subject: Hi\n" + multipart(*parts, subtype=b"alternative")) == ["Hi\nhello"]


def test_a_page_with_an_override_also_stands_as_it_is_drawn():
    drawn, written = pages(b"Content-Type: text/html\n\na <bdo dir=rtl>tfig eerf</bdo>")
    assert (drawn, written) == ("a free gift\u202c", "a \u202etfig eerf\u202c")


def test_a_page_is_read_with_and_without_what_may_be_hidden():
    raw = b"Content-Type: text/html\n\nwin <img alt=a> prize<p hidden>not this"
    assert pages(raw) == [f"win a prize {HIDDEN_MARK}", f"win prize {HIDDEN_MARK}"]


@pytest.mark.parametrize(
    "raw",
    [
        b"Subject: a\fb\n\nwin\fa prize",
        b"Subject: =?utf-8?q?a=0Cb?=\nContent-Type: text/html\n\nwin&#12;a prize",
        b"Content-Type: text/plain; name*=''a%0Cb\n\nwin",
    ],
)
def test_a_sender_cannot_break_a_page(raw):
    assert len(pages(raw)) == 1


def test_a_repeated_field_is_read_both_ways():
    fields = b"Content-Transfer-Encoding: 7bit\nContent-Transfer-Encoding: base64\n"
    assert pages(fields + b"\nd2luIQ==") == ["d2luIQ==", "win!"]


def test_a_calendar_gives_what_its_events_say():
    calendar = (
        b'BEGIN:VCALENDAR\r\nUID:1\r\nSUMMARY;ALTREP="cid:a":Caf\xc3\r\n \xa9\\, now\\nor never\r\n'
        b"X-ALT-DESC;FMTTYPE=text/html:<b>Win</b>\r\nEND:VCALENDAR"
    )
    assert mail_text(b"Content-Type: text/calendar\n\n" + calendar) == "Café, now\nor never\nWin"


@given(st.randoms(use_true_random=True), st.integers(200, 2000))
def test_files_encoded_into_the_text_are_left_out(random, size):
    content = random.randbytes(size)
    assert mail_text(b"\nsee\n%sbye" % uuencoded(content)) == "see\nfile.zip\nbye"
    lines = mail_text(b"\nsee\n%sbye" % base64.encodebytes(content)).split("\n")
    # A last line with no padding may as well be a word.
    assert (lines[0], lines[-1], len(lines)) in [("see", "bye", 3), ("see", "bye", 2)]


@pytest.mark.parametrize(
    "text",
    [
        "begin 644 a\nWIN A PRIZE\nnow\nend",
        "begin 644 a\n" + "MAKE MONEY FAST, AND CLAIM YOUR FREE PRIZE FROM US TODAY".ljust(61, "!"),
        "\n".join(["win+a+prize/" * 6] * 5),
    ],
)
def test_words_do_not_pass_for_an_encoded_file(text):
    assert mail_text(f"\n{text}\n").endswith(text.removeprefix("begin 644 "))


@pytest.mark.parametrize(
    "raw",
    [
        b"win a prize",
        b"Note: win a prize",
        b"Content-Transfer-Encoding: quoted-printable\r\rwin=20a prize",
        b"Subject: hello\nwin a prize\n\nbye",
        b"Content-Type: multipart/mixed\n\nwin a prize",
        b"Content-Type: multipart/mixed; boundary=absent\n\nwin a prize",
        b"Content-Type: multipart/mixed; boundary=a\n\n--a\n\nwin a prize",
        b"Content-Type: text/plain\n"
        + multipart(b"\nhi").replace(b"\n\n", b"\n\nwin a prize\n", 1),
        b"Content-Type: text/plain; name=a\n\nFrom: a\nTo: b\nContent-Type: a/b\n\nwin a prize",
        b"Content-Type: nonsense\n\nwin a prize",
        b"Content-Disposition: attachment\n\nwin a prize",
        b"From: a\nstray\nContent-Transfer-Encoding: base64\n\nd2luIGEg\ncHJpemU",
        b"Content-Transfer-Encoding: base64\n\nd2lu!IA==YSBwcml6ZQ==x",
        multipart(b"Content-Type: message/rfc822\n\nSubject: win a prize\n\n"),
        multipart(b"\nhello\n--cutlery\nwin a prize"),
    ],
)
def test_broken_and_odd_mail_keeps_its_text(raw):
    assert "win a prize" in mail_text(raw)


def test_an_attachment_gives_its_name_and_uses_none_of_the_limit():
    headers = b"Content-Type: application/pdf; name=bill.pdf\nContent-Transfer-Encoding: base64\n\n"
    attachment = headers + base64.encodebytes(bytes(2 * MAX_TEXT_BYTES))
    assert mail_text(multipart(attachment, b"\nsee the bill")) == "bill.pdf\nsee the bill"


@pytest.mark.parametrize("count", [1, 30])
def test_huge_parts_are_cut_and_hide_no_later_part(count):
    text = mail_text(
        multipart(*[b"\n" + b"x" * (MAX_TEXT_BYTES // 2 + 9)] * count, b"\nwin a prize")
    )
    assert text.endswith("win a prize")
    assert len(text.replace("\n", "")) <= MAX_TEXT_BYTES


def test_parts_past_the_limits_are_read_as_plain_text():
    assert "win a prize" in mail_text(multipart(*[b"\n"] * 10 * MAX_PARTS, b"\nwin a prize"))
    images = [b"Content-Type: image/png\n\nx"] * MAX_PARTS
    assert "win a prize" in mail_text(multipart(*images, b"\nwin a prize"))
    nested = b"\nwin a prize"
    for level in range(100 * MAX_DEPTH):
        nested = multipart(nested, boundary=b"%d." % level)
    assert "win a prize" in mail_text(nested)


FRAGMENTS = [
    *(b"\n", b"\r\n", b"\n\n", b" ", b'"', b"'", b"=", b";", b"\xff", b"--a", b"--a--", b"%ff"),
    *(
        b"Subject:",
        b"=?utf-8?b?",
        b"=?utf-16?q?",
        b"?=",
        b"name*0*=",
        b"charset=",
        b"<a href=",
        b"&#",
    ),
    *(b"Content-Type: multipart/mixed; boundary=a", b"Content-Type: text/html"),
    *(b"Content-Transfer-Encoding: uue", b"begin 644 a", b"Content-Type: text/calendar", b"URL:"),
    *(b"Content-Type: message/rfc822", b"Content-Transfer-Encoding: base64", b"Message-ID:"),
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=8), max_size=40).map(b"".join))
def test_any_bytes_give_valid_text(raw):
    assert len(mail_text(raw).encode()) <= 8 * len(raw)
    assert mail_id(raw) != ""


def test_message_id_comes_from_the_headers_only():
    assert mail_id(b"Message-Id:\r\n <a@example.org>\r\n\r\nhi") == "<a@example.org>"
    assert mail_id(b"Subject: hi\n\nMessage-ID: <a@example.org>") is None
