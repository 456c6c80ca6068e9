import pickle
import stat
from pathlib import Path

import joblib
import pytest

from spamweir import load
from spamweir.errors import UserError
from spamweir.store.lesson_store import LessonStore
from spamweir.store.model_files import read_entries, save_model
from spamweir.training import train
from tests.samples import STORED
from tests.trainer.feedback.harness import HAM_PARTS, SPAM_PARTS, written

TEXTS = written(HAM_PARTS, 30) + written(SPAM_PARTS, 30)
ENTRIES = train(TEXTS, [False] * 30 + [True] * 30).store.entries


@pytest.fixture
def path(tmp_path):
    save_model(tmp_path / "spam.model", ENTRIES)
    return tmp_path / "spam.model"


def test_a_saved_model_gives_the_same_scores(path):
    expected = LessonStore(ENTRIES.items()).model.scorer().score(TEXTS)
    assert load(path).store_.model.scorer().score(TEXTS).tolist() == expected.tolist()


def test_the_file_is_private_and_holds_plain_data(path):
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert {type(value) for value in joblib.load(path).values()} == {str, int, bytes}


def test_a_version_1_file_still_opens():
    """The file holds model-written messages. Never write it again: it stands for users' files."""
    store = load(STORED / "version-1.model").store_
    assert {type(entry).__name__ for entry in store.entries.values()} == {
        "Lesson",
        "TrafficSample",
        "Forgotten",
    }
    ham, spam = store.model.scorer().score(["shall we meet tonight", "WINNER! Claim a cash prize"])
    assert ham < 0.5 < spam


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(UserError, match="No space left"):
        save_model(path, {})
    assert read_entries(path) == ENTRIES
    assert list(path.parent.iterdir()) == [path]


def test_loading_never_runs_code(path):
    witness = path.with_name("witness")

    class Runs:
        def __reduce__(self):
            return Path.touch, (witness,)

    path.write_bytes(pickle.dumps(Runs()))
    with pytest.raises(UserError, match="not a spamweir model"):
        load(path)
    assert not witness.exists()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-1],
        lambda content: content.replace(b"tonight", b"tonighT"),
        lambda content: b"text,label\nhi,ham\n",
        lambda content: pickle.dumps({"weights": [1, 2]}),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(path, spoil):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UserError, match="not a spamweir model"):
        load(path)


def test_a_newer_version_is_refused(path):
    joblib.dump({"format": "spamweir model", "version": 2}, path)
    with pytest.raises(UserError, match="upgrade spamweir"):
        load(path)


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read .*absent"):
        load(tmp_path / "absent")
    with pytest.raises(UserError, match=r"Cannot write .*absent"):
        save_model(tmp_path / "absent" / "spam.model", {})
