"""The ACLs in the manual are enough, and the password and the texts stay out of sight."""

import json
from contextlib import closing

import pytest

from spamweir.errors import UserError
from spamweir.messages import Message, Messages
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import lesson_key
from spamweir.store.summary import summarise
from spamweir_worker.client import forgetting, live, restoring, sending
from spamweir_worker.client.status import run_checks
from spamweir_worker.client.tailing import tail_verdicts
from spamweir_worker.control import Forget, Teach
from spamweir_worker.kafka import topics
from spamweir_worker.kafka.admin import Admin
from tests.worker.deployment import HAM, SPAM, eventually
from tests.worker.security.acls import documented
from tests.worker.security.secured import PASSWORD

LATE_SPAM = "Your parcel is held: pay the fee at parcel.example"
UNREADABLE = "a message that is no JSON"


def test_a_worker_and_its_operator_need_no_more(guarded):
    cluster = guarded.cluster
    inbox, junk = f"{cluster.group}.inbox", f"{cluster.group}.junk"
    for name in (cluster.input_topic, cluster.output_topic, cluster.feedback_topic, inbox, junk):
        guarded.create(name)
    with Admin(cluster) as admin:
        for make in (topics.model_topic, topics.control_topic, topics.dead_letter_topic):
            make(admin, cluster)
    acls = documented("The worker")
    acls += [(*acl[:2], name) for acl in acls if "verdicts" in acl for name in (inbox, junk)]
    worker = guarded.start(
        *("--ham-topic", inbox, "--spam-topic", junk, "--start-from", "latest"),
        *("--grace-seconds", 0, "--log-level", "debug"),
        env=guarded.variables_of(guarded.user(acls)),
    )
    reading = documented("Reading the model")
    reader, operator, application, watcher, monitor = (
        guarded.cluster_of(guarded.user(acls))
        for acls in (
            reading,
            documented("Changing the model"),
            documented("Reporting as a user"),
            documented("Following the verdicts"),
            documented("Checking on a deployment") + reading,
        )
    )

    worker.ready()
    guarded.ask([f"{text} {ending}" for text in HAM for ending in ("love", "mate", "then", "ok")])
    guarded.report(*({"text": text, "label": "spam", "reporter": text} for text in SPAM))
    eventually(
        lambda: summarise(LessonStore(live.read_model(reader).entries.items())).traffic_messages
    )

    sending.publish_labels(operator, Messages(SPAM + HAM), [True] * len(SPAM) + [False] * len(HAM))
    backup = live.read_model(reader).entries

    assert [each["verdict"] for each in guarded.ask([SPAM[0], HAM[0]])] == ["spam", "ham"]
    assert json.loads(guarded.read(junk, 1)[-1].value())["text"] == SPAM[0]
    assert json.loads(guarded.read(inbox, 1)[-1].value())["text"] == HAM[0]
    with closing(tail_verdicts(watcher, look_back=None)) as verdicts:
        assert len(next(verdicts)) >= 1
    guarded.send([UNREADABLE])
    assert len(guarded.dead_letters(1)) == 1

    sending.send_user_report(application, LATE_SPAM, "spam", "u1")
    eventually(lambda: lesson_key(Message(LATE_SPAM)) in live.read_model(reader).entries)
    sending.send_commands(operator, [Teach([(HAM[0], "ham")], seed=False), Forget("nobody", None)])
    restoring.restore_model(operator, backup)
    assert lesson_key(Message(LATE_SPAM)) not in live.read_model(reader).entries
    assert [finding for finding in run_checks(monitor) if finding.fix] == []

    reading_operator = guarded.cluster_of(guarded.user(documented("Changing the model") + reading))
    erasure = forgetting.find_text(reader, SPAM[1])
    with pytest.raises(UserError, match=f"denies Delete on Topic {cluster.control_topic}.*again"):
        forgetting.erase(reading_operator, erasure)
    erasing = documented("Changing the model") + reading + documented("Erasing a text")
    forgetting.erase(guarded.cluster_of(guarded.user(erasing)), erasure)

    with pytest.raises(UserError, match=f"Kafka denies Describe on Topic {cluster.control_topic}"):
        sending.send_commands(application, [Forget("u1", None)])

    seen = worker.get("/metrics")[1] + worker.get("/readyz")[1]
    assert worker.stop() == 0
    assert "Authenticated as" in worker.log
    private = [PASSWORD, *SPAM, *HAM, LATE_SPAM, UNREADABLE]
    assert [each for each in private if each in seen + worker.log] == []
