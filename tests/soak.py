"""Messages and reports through random faults, then an audit: `python -m tests.soak`."""

import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

import typer

from tests.worker.deployment import Deployment
from tests.worker.faults.load import Load
from tests.worker.faults.proxy import Proxy
from tests.worker.faults.storm import Storm

SECONDS_TO_A_FAULT = 8
LONGEST_CALM_SECONDS = 2


def soak(
    seed: int = 1,
    faults: int = 50,
    messages: int = 2_000_000,
    guarantee: str = "exactly-once",
    brokers: int = 1,
):
    """The seed fixes the order of the faults, but not what the replicas are doing just then."""
    began, chance = time.monotonic(), random.Random(seed)
    folder = Path(tempfile.mkdtemp(prefix="spamweir-soak-"))
    print(f"The replicas log to {folder}")
    with Proxy() as proxy, proxy.brokers(brokers, replicas=brokers) as nodes:
        through_proxy = {"SPAMWEIR_BOOTSTRAP_SERVERS": proxy.address}
        deployment = Deployment(",".join(node.address for node in nodes), folder, env=through_proxy)
        with closing(deployment):
            storm = Storm(deployment, nodes, proxy, guarantee, seed)
            plan = [storm.faults[index % len(storm.faults)] for index in range(faults)]
            chance.shuffle(plan)
            with Load(deployment, messages / (faults * SECONDS_TO_A_FAULT)) as load:
                for number, fault in enumerate(plan, 1):
                    time.sleep(chance.uniform(0, LONGEST_CALM_SECONDS))
                    print(time.strftime("%X"), number, fault.__name__, flush=True)
                    fault()
                    load.await_messages(messages * number / faults)
            repeats = load.audit(exactly_once=storm.exactly_once)
            storm.start()
            deployment.scores_agreed_by_all()

    print(
        f"{load.messages:,} messages and {load.reports:,} reports through {faults} faults, "
        f"{guarantee}, in {time.monotonic() - began:.0f} seconds: none lost, {repeats} repeated. "
        "All replicas and a fresh one score alike."
    )


if __name__ == "__main__":
    typer.run(soak)
