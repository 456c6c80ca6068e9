"""A rolling upgrade from release 0.1.0 under load, then an audit: `python -m tests.upgrade`."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import typer

from spamweir.store.lessons import Lesson
from spamweir_worker.client.live import read_model
from spamweir_worker.dev.broker import LocalBroker
from spamweir_worker.warm_up import warm_up
from tests.worker.deployment import HAM, SPAM, Deployment, eventually
from tests.worker.faults.load import PARTITIONS, Load

ROOT = Path(__file__).parent.parent
OLD_COMMIT = "0c901bf"
RATE = 2000
CODE = "Your verification code is {}. Do not share it with anyone."


def upgrade(old_python: Path | None = None):
    """`old_python` has the old release installed. Without it, the source comes from git."""
    began, folder = time.monotonic(), Path(tempfile.mkdtemp(prefix="spamweir-upgrade-"))
    print(f"The replicas log to {folder}")
    warm_up()  # Or the first new replica would compile under load.
    python = [str(old_python or sys.executable), "-P", "-m"]
    env = {"PYTHONPATH": "" if old_python else str(old_source(folder))}
    subprocess.run([*python, "worker.warm_up"], env=os.environ | env, check=True)

    with LocalBroker() as broker, closing(Deployment(broker.address, folder)) as deployment:
        cluster = deployment.cluster
        deployment.create(cluster.input_topic, PARTITIONS)

        def start_old():
            return deployment.start(program=[*python, "worker"], env=env).ready()

        def run_for_a_while(stage, learner):
            """Until every replica has given verdicts, and the learner has learned, since now."""
            assert deployment.learner() is learner
            print(time.strftime("%X"), stage, flush=True)
            for worker in deployment.running:
                await_rise(worker, "spamweir_messages_total")
            await_rise(learner, "spamweir_reports_total", by=RATE / 50)

        def stop(worker):
            assert worker.stop() == 0
            assert "Traceback" not in worker.log

        replicas = [start_old(), start_old()]
        deployment.seed()
        deployment.command("report", "ham", CODE.format(111111))
        first = deployment.learner()
        (second,) = (each for each in replicas if each is not first)
        with Load(deployment, RATE) as load:
            run_for_a_while("old learner, old replica", first)

            stop(second)
            new = deployment.start().ready()
            run_for_a_while("old learner, new replica", first)
            assert new.metric("spamweir_spam_threshold") == 0.9
            stranger = deployment.start("--input-topic", "comments")
            assert "not comments" in stranger.last_words()
            erasure = deployment.command("forget", "--text", SPAM[0], check=False)
            assert "upgrade it" in erasure.stderr

            stop(first)
            assert deployment.learner() is new
            old = start_old()
            for number, reporter in enumerate(["accepted", "waiting"]):
                deployment.command("report", "spam", CODE.format(number), "--reporter", reporter)
            eventually(lambda: new.metric("spamweir_held_reports") >= 2)
            assert (
                "Accepted 1" in deployment.command("model", "accept", "--reporter=accepted").stdout
            )
            deployment.command("forget", "--text", SPAM[0])
            run_for_a_while("new learner, old replica", new)
            assert read_model(cluster).threshold.max_good_blocked

            stop(new)
            assert deployment.learner() is old
            new = deployment.start().ready()
            deployment.command("forget", "--reporter", "nobody")  # It applies every mark again.
            run_for_a_while("old learner of what the new one wrote, new replica", old)

            stop(old)
            assert deployment.learner() is new
            deployment.start().ready()
            run_for_a_while("new learner, new replica", new)

        assert "waiting" in deployment.command("model", "held").stdout
        for reporter in ("accepted", "waiting"):
            assert "Forgot 1 " in deployment.command("forget", "--reporter", reporter).stdout
        load.audit(exactly_once=True, one_release=False)
        lessons = [it for it in read_model(cluster).entries.values() if isinstance(it, Lesson)]
        assert {it.text for it in lessons if it.origin == "seed"} == {*SPAM[1:], *HAM}
        assert read_model(cluster).wiring.input_topic == cluster.input_topic
        assert deployment.ask([CODE.format(111111)])[0]["rule"] == "operator"
        deployment.scores_agreed_by_all()

    print(
        f"{load.messages:,} messages and {load.reports:,} reports through the upgrade, "
        f"in {time.monotonic() - began:.0f} seconds: none lost and none repeated."
    )


def old_source(folder):
    archive = subprocess.check_output(["git", "archive", OLD_COMMIT, "trainer", "worker"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def await_rise(worker, metric, by=1):
    goal = worker.metric(metric) + by
    eventually(lambda: worker.metric(metric) >= goal)


if __name__ == "__main__":
    typer.run(upgrade)
