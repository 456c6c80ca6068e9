"""The commands that remove something from a live model, and the way back."""

import json
import os
import pty
import subprocess
from email.message import EmailMessage

import pytest

from spamweir.store.lessons import lessons_in
from spamweir.store.model_files import save_model
from spamweir_worker.client.live import read_model
from tests.worker.deployment import HAM, SPAM, SPAMWEIR, Deployment, eventually, unseen_text

SECRET = "My card is 4111 1111 1111 1111, and the safe opens with Quixotic Zephyr"


@pytest.fixture(scope="module")
def live(broker, tmp_path_factory):
    with Deployment(broker.address, tmp_path_factory.mktemp("forget")) as deployment:
        deployment.create(deployment.cluster.input_topic)
        deployment.start().ready()
        deployment.seed()
        yield deployment


def texts(deployment):
    return {lesson.text for lesson in lessons_in(read_model(deployment.cluster).entries).values()}


def report(deployment, text, reporter, label="ham"):
    deployment.report({"text": text, "label": label, "reporter": reporter})
    deployment.await_learning()


def on_a_terminal(deployment, answer, *arguments):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, answer)
        return deployment.command(*arguments, check=False, stdin=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_export_forget_and_restore_keep_the_days_seeds(live, tmp_path):
    backup, seeds = tmp_path / "backup.model", {*SPAM, *HAM}
    report(live, unseen_text(1), "u1")
    backup.write_bytes(subprocess.check_output([*SPAMWEIR, "model", "export", "-"], env=live.env))

    preview = live.command("forget", "--since", "2h", "--dry-run").stdout
    assert "1 of 73 reports: 1 from users, 0 of your labels and 0 seeds" in preview
    declined = on_a_terminal(live, b"\n", "forget", "--since", "2h")
    assert (declined.returncode, preview in declined.stderr) == (1, True)
    assert texts(live) == seeds | {unseen_text(1)}

    assert "Forgot 1 " in on_a_terminal(live, b"y\n", "forget", "--since", "2h").stdout
    assert texts(live) == seeds
    assert "Forgot 72 " in live.command("forget", "--since", "2h", "--include-operator").stdout
    assert texts(live) == set()
    assert "left as it is" in live.command("model", "export", backup, check=False).stderr

    with backup.open("rb") as file:
        restored = live.command("model", "restore", "-", stdin=file).stdout
    assert "Restored 72 reports" in restored
    assert "Left out 1 of its 73" in restored
    assert texts(live) == seeds


def test_a_file_with_nothing_to_restore_leaves_the_model_alone(live, tmp_path):
    report(live, unseen_text(2), None)
    lessons = lessons_in(read_model(live.cluster).entries)
    save_model(tmp_path / "forgotten", {k: it for k, it in lessons.items() if it.origin == "user"})
    save_model(tmp_path / "empty", {})
    assert "Forgot 1 " in live.command("forget", "--anonymous").stdout

    for name, cause in [("forgotten", "forget has undone all 1"), ("empty", "no lessons")]:
        done = live.command("model", "restore", tmp_path / name, check=False)
        assert (done.returncode, done.stdout, cause in done.stderr) == (1, "", True)
    assert texts(live) == {*SPAM, *HAM}


def test_an_erased_text_is_in_no_command_and_never_comes_back(live, tmp_path):
    backup = tmp_path / "backup.model"
    (before,) = live.ask([SECRET])
    report(live, SECRET, "u2")
    report(live, SECRET, "u3", "spam")
    live.command("report", "spam", SECRET)
    live.await_learning()
    live.command("model", "export", backup)
    assert "forget --text" in live.command("report", "retract", SECRET).stderr
    live.command("model", "restore", backup)
    assert live.ask([SECRET])[0]["rule"] == "operator"

    (line,) = live.command("model", "lessons", "--grep", "quixotic  ZEPHYR").stdout.splitlines()
    assert line.endswith(SECRET)
    assert "would erase 3 reports" in live.command("forget", "--text", SECRET, "--dry-run").stdout
    assert "Erased 3 reports" in live.command("forget", "--text", "-", input=SECRET).stdout
    live.command("model", "restore", backup)
    report(live, SECRET, "u4")

    commands = b"".join(each.value() for each in live.read(live.cluster.control_topic))
    assert SPAM[0].encode() in commands
    assert b"Zephyr" not in commands
    assert texts(live) == {*SPAM, *HAM}
    (after,) = live.ask([SECRET])
    assert (after["score"], "rule" in after) == (before["score"], False)


def test_a_mail_is_erased_as_it_was_reported_or_by_its_id(deployment):
    def mail(text):
        message = EmailMessage()
        message["Subject"] = "Hello"
        message.set_content(text, cte="base64")
        return message.as_string()

    deployment.start("--format", "email")
    for text in (SECRET, f"{SPAM[0]} " * 2000):
        deployment.command("report", "spam", "-", input=mail(text))
    eventually(lambda: deployment.workers[0].metric("spamweir_reports_total") == 2)
    deployment.await_learning()

    assert "Erased 1 " in deployment.command("forget", "--text", "-", input=mail(SECRET)).stdout
    long = json.loads(deployment.command("model", "lessons", "--json").stdout)
    assert "Erased 1 " in deployment.command("forget", "--lesson", long["id"]).stdout
    assert texts(deployment) == set()
    assert (
        "no lesson" in deployment.command("forget", "--lesson", "L" + "0" * 32, check=False).stderr
    )
