"""The feedback policy's promises, as an operator of two replicas sees them."""

import json
import time

import pytest

from spamweir import SpamFilter
from spamweir.feedback.accounts import WEEK
from spamweir.messages import Messages
from spamweir_worker.cli.times import format_time
from spamweir_worker.client.held import user_reports
from spamweir_worker.client.live import read_model
from spamweir_worker.client.restoring import restore_model
from spamweir_worker.client.sending import publish_labels
from tests.worker.deployment import HAM, SPAM, Deployment, eventually, unseen_text

CODE = "Your verification code is {}. Do not share it with anyone."
BUDGETS = {"0.01%": 0.0001, "20%": 0.2}


@pytest.fixture(scope="module")
def seeded(broker, tmp_path_factory):
    """Two forwarding replicas, with a partition each."""
    with Deployment(broker.address, tmp_path_factory.mktemp("policy")) as deployment:
        group = deployment.cluster.group
        deployment.create(deployment.cluster.input_topic, partitions=2)
        forwarding = ["--ham-topic", f"{group}.ham", "--spam-topic", f"{group}.spam"]
        for worker in [deployment.start(*forwarding), deployment.start(*forwarding)]:
            worker.ready()
        deployment.seed()
        deployment.scores_agreed_by_all()
        yield deployment


@pytest.fixture
def pair(seeded):
    backup = read_model(seeded.cluster).entries
    yield seeded
    restore_model(seeded.cluster, backup)


def on_each_replica(deployment, text):
    deployment.await_learning()
    return [deployment.ask([text], partition=partition)[0] for partition in (0, 1)]


def each_metric(deployment, name, **labels):
    return [worker.metric(name, **labels) for worker in deployment.running]


def test_the_operators_label_holds_against_look_alikes_and_users(pair):
    text = CODE.format(482913)
    pair.command("report", "ham", text)
    for number in (482914, 482915):
        pair.command("report", "spam", CODE.format(number))
    pair.await_learning()
    pair.report(
        *(
            {"text": CODE.format(482913 + n % 5), "label": "spam", "reporter": f"u{n}"}
            for n in range(15)
        )
    )

    verdicts = on_each_replica(pair, text)
    assert [(each["verdict"], each["rule"]) for each in verdicts] == [("ham", "operator")] * 2
    model = SpamFilter.from_entries(read_model(pair.cluster).entries)
    assert verdicts[0]["score"] == model.predict_proba([text])[0, 1].round(4) > 0.5
    assert "rule" not in pair.ask([f"{text} "])[0]
    forwarded = {json.loads(each.value())["id"] for each in pair.read(f"{pair.cluster.group}.ham")}
    assert forwarded >= {each["id"] for each in verdicts}

    rows = pair.command("classify", input=f"{text}\n{HAM[0]}\n").stdout.splitlines()
    assert [json.loads(row).get("rule", "absent") for row in rows] == ["operator", "absent"]
    assert json.loads(pair.command("explain", "--json", text).stdout)["rule"] == "operator"
    assert "ham by rule: operator" in pair.command("explain", text).stdout
    count = len(pair.verdicts())
    assert "rule: operator" in pair.command("tail", "--from-beginning", "--count", count).stdout

    pair.command("report", "retract", text)
    assert ["rule" in each for each in on_each_replica(pair, text)] == [False, False]


def test_a_rule_decides_the_right_row_beside_unreadable_records(pair):
    pair.command("report", "spam", HAM[0])
    pair.await_learning()
    records = [b"?", {"id": "other", "text": HAM[1]}, b"?", {"id": "ruled", "text": HAM[0]}]
    pair.send(records, {"linger.ms": 100}, partition=0)
    pair.ask(["the end"], partition=0)

    rules = {each["id"]: each.get("rule") for each in pair.verdicts()}
    assert (rules["other"], rules["ruled"]) == (None, "operator")


def test_held_reports_teach_nothing_until_they_are_accepted(pair):
    def score():
        first, second = (each["score"] for each in on_each_replica(pair, CODE.format(7)))
        assert first == second
        return first

    pair.command("report", "ham", CODE.format(1000))
    before = score()
    counted = sum(each_metric(pair, "spamweir_reports_total", outcome="held"))
    pair.report(
        {"text": "\x1b[2J" + CODE.format(2000), "label": "spam", "reporter": "ann"},
        {"text": CODE.format(2001), "label": "spam", "reporter": "bob"},
        *({"text": CODE.format(3000 + n), "label": "spam"} for n in range(20)),
    )

    assert score() == before
    eventually(lambda: each_metric(pair, "spamweir_held_reports") == [22, 22])
    assert sum(each_metric(pair, "spamweir_reports_total", outcome="held")) == counted + 22
    assert "22: (anonymous) 20, " in pair.command("model", "info").stdout
    listed = pair.command("model", "held").stdout.splitlines()
    (line,) = (line for line in listed if line.startswith("ann "))
    assert len(listed) == 22
    assert " spam " in line
    assert line.endswith(CODE.format(2000))
    assert line.isprintable()
    assert "FIX  Held reports" in pair.command("status", check=False).stdout

    def accept(*flags):
        return pair.command("model", "accept", *flags).stdout

    assert accept("--anonymous") == "Accepted 20 reports.\n"
    assert score() > before
    assert "note Held reports" in pair.command("status").stdout
    assert accept("--reporter", "nobody") == "Accepted 0 reports.\n"
    assert accept("--reporter", "ann") == accept("--all") == "Accepted 1 reports.\n"
    eventually(lambda: each_metric(pair, "spamweir_held_reports") == [0, 0])
    assert not any("verification" in worker.log for worker in pair.workers)


def test_a_ham_report_about_a_blocked_message_is_counted(pair):
    before = sum(each_metric(pair, "spamweir_disputed_blocks_total"))
    pair.report(*({"text": text, "label": "ham", "reporter": "cat"} for text in (SPAM[0], HAM[0])))
    pair.await_learning()
    eventually(lambda: sum(each_metric(pair, "spamweir_disputed_blocks_total")) == before + 1)


def test_backdated_reports_escape_neither_the_weekly_cap_nor_forget(pair):
    def limited():
        return sum(each_metric(pair, "spamweir_reports_total", outcome="limited"))

    before, now = limited(), int(time.time() * 1000)
    pair.configure(pair.cluster.feedback_topic, {"retention.ms": -1})
    for week in range(1, 21):
        report = {"text": unseen_text(week), "label": "ham", "reporter": "dan"}
        pair.produce(pair.cluster.feedback_topic, [report], timestamp=now - week * WEEK)
    pair.await_learning()

    eventually(lambda: limited() > before)
    votes = [report.vote for report in user_reports(read_model(pair.cluster).entries)]
    assert votes
    assert all(vote.time < now <= vote.received for vote in votes)
    since = format_time(now)
    pair.command("forget", "--since", since)
    assert list(user_reports(read_model(pair.cluster).entries)) == []


def test_replicas_with_different_budgets_use_the_learners_threshold(deployment):
    deployment.create(deployment.cluster.input_topic, partitions=2)
    budgets = {deployment.start("--max-good-blocked", given): given for given in BUDGETS}
    for worker in budgets:
        worker.ready()
    # A few good messages that look like spam, or every budget would give the lowest threshold.
    good = HAM + [f"{SPAM[7 * n]} {HAM[n].split()[-1]}" for n in range(3)]
    texts, is_spam = Messages(SPAM + good), [True] * len(SPAM) + [False] * len(good)
    publish_labels(deployment.cluster, texts, is_spam)
    published = read_model(deployment.cluster).threshold
    of_file = {
        given: SpamFilter(max_good_blocked=share).fit(texts, is_spam).thresholds_.spam
        for given, share in BUDGETS.items()
    }
    assert len(set(of_file.values())) == 2

    first = deployment.learner()
    given = budgets[first]
    assert published.spam_threshold == of_file[given]
    deployment.await_learning()
    assert each_metric(deployment, "spamweir_spam_threshold") == [of_file[given]] * 2
    assert each_metric(deployment, "spamweir_max_good_blocked_ratio") == [BUDGETS[given]] * 2

    first.stop()
    given = budgets[deployment.learner()]
    deployment.start("--max-good-blocked", budgets[first]).ready()
    eventually(lambda: each_metric(deployment, "spamweir_spam_threshold") == [of_file[given]] * 2)
    shown = f"{of_file[given]}, for --max-good-blocked {given}"
    assert shown in deployment.command("model", "info").stdout
    assert shown in deployment.command("status").stdout


def test_commands_use_the_live_threshold_unless_a_flag_is_given(deployment):
    def classified(*flags):
        return json.loads(deployment.command("classify", *flags, input=SPAM[0]).stdout)["verdict"]

    deployment.create(deployment.cluster.input_topic)
    deployment.start("--spam-threshold", 1).ready()
    deployment.seed()

    assert deployment.ask([SPAM[0]])[0]["verdict"] == classified() == "unsure"
    assert classified("--max-good-blocked", "0.3%") == classified("--spam-threshold", 0.6) == "spam"

    other = deployment.start("--spam-threshold", 0.6).ready()
    assert other.metric("spamweir_spam_threshold") == 0.6
    assert "Threshold      1, fixed" in deployment.command("model", "info").stdout
