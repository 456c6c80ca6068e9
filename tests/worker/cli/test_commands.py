import random
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage

import pytest
from confluent_kafka import TopicPartition
from hypothesis import given
from hypothesis import strategies as st

from spamweir.errors import UserError
from spamweir.store.lessons import MAX_TEXT_CHARACTERS, Lesson
from spamweir_worker.cli.times import format_time, parse_time
from spamweir_worker.client.live import read_model
from spamweir_worker.client.sending import send_user_report
from spamweir_worker.client.tailing import tail_verdicts
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.codec.unpacking import MAX_RECORD_BYTES
from tests.worker.deployment import HAM, SPAM, eventually


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        ("run --format xml", {}, "--format"),
        ("run", {"SPAMWEIR_HTTP_PORT": "eighty"}, "--http-port"),
        ("run --bootstrap-servers kafka:port", {}, "host:port"),
        ("run --input-topic a/b", {}, "topic name"),
        ("run --input-topic one --output-topic one", {}, "two jobs"),
        ("run --input-topic one --ham-topic one --drop-spam", {}, "two jobs"),
        ("run --ham-topic clean", {}, "--drop-spam"),
        ("run --spam-topic junk", {}, "--ham-topic"),
        ("run --spam-threshold 0.2", {}, "threshold"),
        ("run --text-field body --text-field body.text", {}, "more than once"),
        ("run --http-port 0", {"SPAMWEIR_TEXT_FIELD": '"body"'}, "not a field name"),
        ("run --http-port 0 --grace-seconds nan", {}, "--grace-seconds"),
        ("run --http-host 127.0.0.1 --no-such-flag", {}, "--no-such-flag"),
        ("run --http-host ä..b", {}, "--http-host"),
        ("run", {"SPAMWEIR_MAX_GOOD_BLOCKED": "0.3"}, "percent sign"),
        ("model accept", {}, "one of"),
        ("model accept --all --reporter u1", {}, "one of"),
        ("forget", {}, "--reporter"),
        ("forget --reporter= --since 1h", {}, "--reporter is empty"),
        ("report spam hello --reporter=", {}, "--reporter is empty"),
        ("report spam caf\udce9", {}, "not UTF-8"),
        ("forget --since yesterday", {}, "neither"),
        ("forget --text=", {}, "empty"),
        ("forget --text hello --since 1h", {}, "Give --text, or"),
        ("forget --lesson 12", {}, "32 hex digits"),
        ("forget --reporter u1 --anonymous", {}, "not both"),
        ("forget --reporter u1 --since 1h --include-operator", {}, "--since alone"),
        ("run", {"SPAMWEIR_OUTPUT_TOPIC": ""}, "give --output-topic too"),
        ("run", {"SPAMWEIR_FEEDBACK_TOPIC": ""}, "give --feedback-topic too"),
        ("status", {"SPAMWEIR_FEEDBACK_TOPIC": ""}, "give --feedback-topic too"),
        ("tail", {"SPAMWEIR_OUTPUT_TOPIC": ""}, "give --output-topic too"),
        ("report spam hi --reporter u1", {"SPAMWEIR_FEEDBACK_TOPIC": ""}, "give --feedback-topic"),
    ],
)
def test_a_wrong_setting_gives_one_line(deployment, arguments, variables, cause):
    deployment.env |= variables
    done = deployment.command(*arguments.split(), check=False)
    (line,) = done.stderr.splitlines()
    assert done.returncode != 0
    assert cause in line


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "spamweir_worker", "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"sklearn", "numba", "numpy", "kafka"}


@given(st.integers(0, 1_700_000_000))
def test_a_printed_time_can_be_typed_back(seconds):
    assert parse_time(format_time(seconds * 1000)) == seconds * 1000


@given(st.text() | st.from_regex(r"[0-9]+ ?[smhdD]", fullmatch=True))
def test_any_text_is_a_past_time_or_a_clear_error(text):
    try:
        parsed = parse_time(text)
    except UserError:
        return
    assert parsed <= time.time() * 1000


def test_an_age_counts_back_from_now():
    assert parse_time("90m") == pytest.approx((time.time() - 5400) * 1000, abs=5000)


def test_status_says_what_to_fix_and_tail_shows_verdicts_as_text(deployment):
    before = deployment.command("status", check=False)
    assert before.returncode == 1
    assert "check --input-topic" in before.stdout
    assert "Start spamweir run" in before.stdout

    deployment.create(deployment.cluster.input_topic)
    deployment.start("--explain").ready()
    assert "train FILE --publish" in deployment.command("status", check=False).stdout

    deployment.seed()
    deployment.send([{"id": "m1\x1b[2J", "text": SPAM[0]}])
    (line,) = deployment.command("tail", "--from-beginning", "--count", 1).stdout.splitlines()
    assert "spam  " in line
    assert r"0@0  m1\x1b[2J  because of: " in line
    assert "FIX" not in deployment.command("status").stdout

    deployment.send([b"not JSON", {"text": HAM[0]}, {"text": f"{SPAM[1]}\x1b[2J"}])
    tail = deployment.command("tail", "--verdict", "spam", "--text", "--count", 2)
    first, second = tail.stdout.splitlines()
    assert first.endswith(SPAM[0])
    assert second.endswith(f"  {SPAM[1]}[2J")


def test_a_report_for_a_group_with_no_worker_says_so(deployment):
    assert "No worker of group" in deployment.command("report", "spam", SPAM[0]).stderr


def test_tail_says_when_its_topic_is_deleted(deployment):
    topic = deployment.cluster.output_topic
    deployment.create(topic)
    deployment.produce(topic, ["verdict"])
    verdicts = tail_verdicts(deployment.cluster, look_back=None)
    next(verdicts)

    deployment.delete(topic)
    with pytest.raises(UserError, match=f"{topic} was deleted"):
        next(verdicts)


def test_a_topic_that_cannot_be_made_is_named_in_a_sentence(deployment):
    with Admin(deployment.cluster) as admin, pytest.raises(UserError) as caught:
        admin.ensure("wrong", config={"cleanup.policy": "never"})
    assert re.fullmatch(r"Cannot create topic wrong: .*cleanup\.policy.*[^.]\.", str(caught.value))


def test_restore_says_when_it_was_refused(deployment, tmp_path):
    worker = deployment.start()
    deployment.seed()
    backup = tmp_path / "backup.model"
    deployment.command("model", "export", backup)
    assert "Left out" not in deployment.command("model", "restore", backup).stdout

    control = deployment.cluster.control_topic
    (start,) = deployment.ends(control)
    worker.process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as background:
        restoring = background.submit(deployment.command, "model", "restore", backup, check=False)
        eventually(lambda: deployment.ends(control) == [start + 2])  # One part, and the command.
        (gone,) = deployment.admin.delete_records([TopicPartition(control, 0, start + 1)]).values()
        gone.result()
        worker.process.send_signal(signal.SIGCONT)
    done = restoring.result()
    assert "Refused a command" in worker.log
    assert (done.returncode, done.stdout) == (1, "")
    assert "dropped parts of the model" in done.stderr


def test_a_report_that_the_learner_would_not_get_is_refused(deployment):
    for text in (random.Random(0).randbytes(2 << 20).hex(), "a" * MAX_RECORD_BYTES):
        with pytest.raises(UserError, match="too large for topic"):
            send_user_report(deployment.cluster, text, "spam", "u1")


def lesson_texts(worker, deployment, reports):
    eventually(lambda: worker.metric("spamweir_reports_total") == reports)
    deployment.settle(deployment.cluster.model_topic)
    entries = read_model(deployment.cluster).entries.values()
    return {entry.text for entry in entries if isinstance(entry, Lesson)}


def test_a_reported_mail_is_read_past_a_long_attachment(deployment):
    def mail(text, padding):
        message = EmailMessage()
        message.add_attachment(bytes(padding), "image", "png")
        message.add_attachment(text, disposition="inline")
        return message.as_string()

    worker = deployment.start("--format", "email")
    deployment.command("report", "spam", mail(SPAM[0], MAX_TEXT_CHARACTERS))
    past_an_argument = mail(SPAM[1], 1 << 20)
    deployment.command("report", "spam", "-", "--reporter", "u1", input=past_an_argument)

    assert lesson_texts(worker, deployment, reports=2) == {SPAM[0], SPAM[1]}


def test_a_reported_mail_is_not_decoded_twice(deployment):
    worker = deployment.start("--format", "email")
    deployment.command("report", "spam", "Content-Type: text/plain; charset=gb2312\n\n免费领取大奖")

    assert lesson_texts(worker, deployment, reports=1) == {"免费领取大奖"}
