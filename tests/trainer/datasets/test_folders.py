import gzip
import mailbox

import pytest

from spamweir.datasets import ReadOptions, read_corpus, read_messages
from spamweir.errors import UserError
from spamweir.messages import Messages

MAIL = "From: a@example.org\nMessage-ID: <{0}>\nSubject: {0}\n\nHello\n\nFrom here on\n"


def pairs(*paths, **options):
    corpus = read_corpus(paths, ReadOptions(**options))
    return dict(zip(corpus.texts, corpus.is_spam.tolist(), strict=True))


def test_folders_give_the_labels(fill):
    notes = []
    files = {"Spam_2/ham.txt": "win\n", "easy_ham/new/1": MAIL.format("a"), "README": "about"}
    folder = fill(files | {"Spam_2/.DS_Store": "x"}, "spam")
    assert pairs(folder, note=notes.append) == {"win": True, "a\nHello\n\nFrom here on": False}
    assert "unlabelled files skipped: 1, such as README" in notes[0]
    assert read_messages(folder)[1] == ["README", "Spam_2/ham.txt", "easy_ham/new/1"]


def test_folders_and_files_given_one_by_one(fill, tmp_path):
    fill({"spam/1": "win", "ham.txt": "hi, you\nbye\n"}, ".")
    found = pairs(tmp_path / "spam", tmp_path / "ham.txt")
    assert found == {"win": True, "hi, you": False, "bye": False}


def test_spam_label_names_a_folder(fill, tmp_path):
    fill({"bad/1": "win", "inbox/1": "hi"}, ".")
    assert pairs(tmp_path, spam_labels=("bad",)) == {"win": True, "hi": False}
    with pytest.raises(UserError, match="nor files in folders named spam and ham"):
        pairs(tmp_path)


def test_a_mailbox(tmp_path):
    box = mailbox.mbox(tmp_path / "Junk")
    for name in "ab":
        box.add(MAIL.format(name))
    box.close()
    texts = [f"{name}\nHello\n\nFrom here on" for name in "ab"]
    assert read_messages(tmp_path / "Junk") == (Messages(texts), ["<a>", "<b>"])
    assert pairs(tmp_path / "Junk") == pairs(tmp_path) == dict.fromkeys(texts, True)
    with pytest.raises(UserError, match="has no labels"):
        pairs((tmp_path / "Junk").rename(tmp_path / "all.mbox"))


def test_the_email_format_reads_mail_that_does_not_look_like_it(messages):
    assert messages("Subject: hi\n\nyou\n", "one", format="email") == [("hi\nyou", None)]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read .*absent: No such file"):
        pairs(tmp_path / "absent")


@pytest.mark.parametrize("sender", ["", "MAILER-DAEMON", "a@example.org"])
def test_a_mailbox_with_undated_separators_is_split(messages, sender):
    box = "".join(f"From {sender}\nSubject: {subject}\n\nHello\n\n" for subject in "ab")
    assert messages(box, "inbox.mbox") == [("a\nHello", None), ("b\nHello", None)]


def test_a_damaged_file_in_a_folder_is_named(tmp_path):
    (tmp_path / "cut.txt").write_bytes("hello".encode("utf-16")[:-1])
    with pytest.raises(UserError, match=r"cut\.txt, line 1: a character is cut short"):
        read_messages(tmp_path)


@pytest.mark.parametrize("folder", ["corpus", "spam"])
@pytest.mark.parametrize(
    ("spam", "ham"),
    [
        ("spam.txt", "ham.txt"),
        ("spam-samples.txt", "ham-samples.txt"),
        ("SPAM_2026.TXT", "Not spam 2026.txt"),
        ("Spam-ru.txt", "Ham-ru.txt"),
        ("spam/spam.txt", "ham/ham.txt"),
        ("lists/train.spam.txt", "lists/train.non-spam.txt"),
    ],
)
def test_lists_in_a_folder_read_as_when_named(fill, folder, spam, ham):
    files = {spam: "win\n\nYes, win more\n", ham: "hi\nbye\n", "README.md": "About\n"}
    root = fill(files | {"logo.png": b"\x89PNG\r\n\x1a\n\0", "._spam.txt": b"\0\5"}, folder)
    expected = {"win": True, "Yes, win more": True, "hi": False, "bye": False}
    assert pairs(root) == pairs(root / spam, root / ham) == expected
    assert set(expected) < set(read_messages(fill(files, "unlabelled"))[0].texts)


@pytest.mark.parametrize(
    "name",
    [
        "spam-and-ham.txt",
        "hamlet.txt",
        "spam-filter/a.txt",
        "spam-free.txt",
        "spam_set.txt",
        "march_ams",
    ],
)
def test_a_name_that_only_mentions_a_label_gives_none(fill, name):
    with pytest.raises(UserError, match="has no labels"):
        pairs(fill({name: "hello there\n"}) / name)


def test_a_page_about_spam_beside_the_lists_is_no_spam(fill):
    root = fill({"spam.txt": "win\n", "ham.txt": "hi\n", "about-the-spam.md": "Collected in May\n"})
    assert pairs(root) == {"win": True, "hi": False}


def test_a_pair_of_names_in_labelled_folders_is_one_message_each(fill):
    root = fill({"spam/spam-a.txt": "win\nnow", "ham/ham-a.txt": "hi\nyou"})
    assert pairs(root) == {"win\nnow": True, "hi\nyou": False}


def test_every_file_of_a_maildir_is_mail(fill):
    root = fill({".Junk/cur/1700000000.M1.host": "Subject: =?utf-8?q?You_won?=\n\nClaim it"})
    assert pairs(root) == {"You won\nClaim it": True}


def test_numbered_files_are_one_message_each(fill):
    root = fill({"spam-1.txt": "a\nb", "spam-2.txt": "c", "ham-1.txt": "d\ne"})
    assert pairs(root) == {"a\nb": True, "c": True, "d\ne": False}


def test_tables_and_packed_files_in_a_folder(fill):
    files = {"a.csv": "text,label\nwin now,spam\n", "b.csv.gz": gzip.compress(b"ham,see you\n")}
    root = fill(files | {"ham/1.txt.gz": gzip.compress(b"a\nb"), "info.json": '{"rows": 2}'})
    assert pairs(root) == {"win now": True, "see you": False, "a\nb": False}
    assert read_messages(root)[1] == ["a.csv", "b.csv.gz", "ham/1.txt.gz"]


def test_a_broken_table_in_a_folder_is_not_skipped(fill):
    with pytest.raises(UserError, match="the label 'spma'"):
        pairs(fill({"a.csv": "text,label\nwin now,spma\n", "spam.txt": "win\n"}))


@pytest.mark.parametrize(
    ("inbox", "junk", "sent"),
    [
        (".", ".Junk", ".Sent"),
        ("Maildir", "Maildir/.INBOX.Spam", "Maildir/.Sent"),
        ("INBOX", "Junk E-mail", "Sent"),
    ],
)
def test_a_maildir(fill, inbox, junk, sent):
    mails = {f"{inbox}/cur": "read", f"{inbox}/new": "unread", f"{inbox}/tmp": "partial"}
    mails |= {f"{junk}/cur": "win", f"{sent}/cur": "reply"}
    files = {f"{box}/1700000000.M1.host": f"From: a\nSubject: {s}\n\n" for box, s in mails.items()}
    root = fill(files | {f"{box}/dovecot.index": b"\1\0\xff" for box in (inbox, junk, sent)})
    expected, notes = {"read": False, "unread": False, "win": True}, []
    assert pairs(root, note=notes.append) == expected
    assert any("taken as ham, since it is a Maildir's inbox" in note for note in notes)
    assert sorted(read_messages(root)[0].texts) == ["read", "reply", "unread", "win"]
    spam_labels = [junk.removeprefix("Maildir/")]
    assert pairs(root, spam_labels=spam_labels) == expected | {"reply": False}
    assert pairs(root, spam_labels=spam_labels, skip_labels=["sent"]) == expected
