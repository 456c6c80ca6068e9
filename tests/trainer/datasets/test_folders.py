import mailbox

import pytest

from spamweir.datasets import ReadOptions, read_corpus, read_messages
from spamweir.errors import UserError
from spamweir.messages import Messages

MAIL = "From: a@example.org\nMessage-ID: <{0}>\nSubject: {0}\n\nHello\n\nFrom here on\n"


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")


def pairs(*paths, **options):
    corpus = read_corpus(paths, ReadOptions(**options))
    return dict(zip(corpus.texts, corpus.is_spam.tolist(), strict=True))


def test_folders_give_the_labels(tmp_path):
    folder, notes = tmp_path / "spam", []
    files = {"Spam_2/ham.txt": "win\n", "easy_ham/new/1": MAIL.format("a"), "README": "about"}
    fill(folder, files | {"Spam_2/.DS_Store": "x"})
    assert pairs(folder, note=notes.append) == {"win": True, "a\nHello\n\nFrom here on": False}
    assert "no spam or ham folder: 1 (the first is README)" in notes[0]
    assert read_messages(folder)[1] == ["README", "Spam_2/ham.txt", "easy_ham/new/1"]


def test_folders_and_files_given_one_by_one(tmp_path):
    fill(tmp_path, {"spam/1": "win", "ham.txt": "hi, you\nbye\n"})
    found = pairs(tmp_path / "spam", tmp_path / "ham.txt")
    assert found == {"win": True, "hi, you": False, "bye": False}


def test_spam_label_names_a_folder(tmp_path):
    fill(tmp_path, {"bad/1": "win", "inbox/1": "hi"})
    assert pairs(tmp_path, spam_labels=("bad",)) == {"win": True, "hi": False}
    with pytest.raises(UserError, match="no files in folders named spam and ham"):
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
