import json

import pytest

from tests.worker.deployment import HAM, SPAM, Deployment, eventually, unseen_text

PROBES = ["claim lunch", "walk to the prize", "免费领取", "call me tomorrow"]
CAMPAIGN = "Parcel {n} is held at the depot, do you want to settle the small fee tomorrow?"


@pytest.fixture(scope="module")
def pair(broker, tmp_path_factory):
    """Two trained replicas, with a partition each."""
    with Deployment(broker.address, tmp_path_factory.mktemp("learning")) as deployment:
        deployment.create(deployment.cluster.input_topic, partitions=2)
        deployment.create(deployment.cluster.feedback_topic, partitions=3)
        for worker in [deployment.start(), deployment.start()]:
            worker.ready()
        deployment.seed()
        yield deployment


def total(deployment, name, **labels):
    return sum(worker.metric(name, **labels) for worker in deployment.workers)


def scores(deployment, texts, partition=0):
    return [verdict["score"] for verdict in deployment.ask(texts, partition=partition)]


def test_one_learner_and_identical_scores(pair):
    assert scores(pair, PROBES, partition=0) == scores(pair, PROBES, partition=1)
    assert all(worker.metric("spamweir_messages_total") for worker in pair.workers)
    assert total(pair, "spamweir_learner") == 1


def test_classify_uses_the_live_model(pair):
    rows = "".join(json.dumps({"text": text}) + "\n" for text in PROBES)
    lines = pair.command("classify", input=rows).stdout.splitlines()

    assert [json.loads(line)["score"] for line in lines] == scores(pair, PROBES)


def test_one_operator_report_catches_a_campaign_and_retract_undoes_it(pair):
    variant = CAMPAIGN.format(n=9042)
    before = scores(pair, [variant, *PROBES])
    assert pair.ask([variant])[0]["verdict"] != "spam"

    pair.command("report", "spam", CAMPAIGN.format(n=1337))
    for partition in (0, 1):
        eventually(lambda: pair.ask([variant], partition=partition)[0]["verdict"] == "spam", 10)  # noqa: B023

    pair.command("report", "retract", CAMPAIGN.format(n=1337))
    eventually(lambda: scores(pair, [variant, *PROBES]) == before, 10)


def test_each_report_is_counted_and_unreadable_ones_become_dead_letters(pair):
    before = total(pair, "spamweir_reports_total", label="ham", outcome="learned")
    report = {"text": "see you at the station", "label": "HAM", "reporter": 42, "operator": True}
    pair.report(report, report, {"text": "x", "label": "eggs"}, {"label": "ham"}, b"?")

    reasons = [dict(each.headers())["spamweir-reason"] for each in pair.dead_letters(3)]
    assert sorted(reasons) == [b"no_text", b"not_json", b"unknown_label"]
    eventually(lambda: total(pair, "spamweir_reports_total", outcome="duplicate") == 1)
    assert total(pair, "spamweir_reports_total", label="ham", outcome="learned") == before + 1
    assert total(pair, "spamweir_reports_total", outcome="invalid") == 3
    assert "user 1" in pair.command("model", "info").stdout


def test_restore_rolls_back_and_does_not_bring_back_what_was_forgotten(pair, tmp_path):
    before = scores(pair, PROBES)
    pair.command("report", "spam", PROBES[3], "--reporter", "u1")
    eventually(lambda: scores(pair, PROBES) != before)
    pair.command("model", "export", tmp_path / "model")

    assert pair.command("forget", "--reporter", "u1").stdout == "Forgot 1 reports.\n"
    assert scores(pair, PROBES) == before

    pair.command("report", "spam", PROBES[0])
    eventually(lambda: scores(pair, PROBES) != before)
    pair.command("model", "restore", tmp_path / "model")
    assert scores(pair, PROBES, partition=0) == scores(pair, PROBES, partition=1) == before


def test_an_export_gives_the_same_scores_elsewhere_and_survives_a_restart(pair, deployment):
    pair.command("model", "export", deployment.folder / "model")
    deployment.create(deployment.cluster.input_topic)
    first = deployment.start("--guarantee", "at-least-once")
    deployment.command("model", "restore", deployment.folder / "model")
    assert first.stop() == 0
    deployment.start()

    assert scores(deployment, PROBES) == scores(pair, PROBES)


def test_spam_reports_alone_train_a_new_deployment_without_storing_traffic(deployment):
    deployment.create(deployment.cluster.input_topic)
    worker = deployment.start("--grace-seconds", 1).ready()
    # Traffic that the model already knows gets little weight, so it must be varied.
    deployment.ask([*HAM, *map(unseen_text, range(150))])
    deployment.report(
        *({"text": text, "label": "spam", "reporter": f"u{n}"} for n, text in enumerate(SPAM))
    )

    eventually(lambda: worker.metric("spamweir_model_trained"))
    spam, ham = scores(deployment, [SPAM[0], HAM[0]])
    assert ham < 0.5 < spam
    stored = b"".join(
        each.value() or b"" for each in deployment.read(deployment.cluster.model_topic)
    )
    assert b"prize" in stored
    assert b"lunch" not in stored
