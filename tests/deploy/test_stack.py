"""Compose's services without containers: its Kafka settings, its commands, and Prometheus."""

import json
import re
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import yaml

from spamweir_worker.dev.broker import LocalBroker, free_port
from tests.deploy.tools import DEPLOY, ROOT, alert_rules, compose_services, run, tool
from tests.worker.deployment import Deployment, eventually

pytestmark = pytest.mark.kafka

SELECTOR = re.compile(r"\b(?:spamweir_\w+|process_\w+|up\b)(?:\{.*?\})?")
GRAFANA_VARIABLES = {"$job": ".*", "$namespace": ".*", "$__rate_interval": "1m", "$__range": "1m"}


class Loopback:
    """Moves the addresses in Compose's settings to free ports of this machine."""

    def __init__(self):
        self._ports = {port: free_port() for port in ("9092", "19092", "19093")}

    def __call__(self, setting):
        return re.sub(r"[\w.]*:(\d+)", lambda old: f"127.0.0.1:{self._ports[old[1]]}", setting)


@contextmanager
def running(*command):
    with subprocess.Popen(command, cwd=ROOT) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    """A seeded worker that the sample's traffic is flowing through."""
    tool("prometheus")
    services, local = compose_services(), Loopback()
    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): local(value)
        for name, value in services["kafka"]["environment"].items()
        if name.startswith("KAFKA_") and name != "KAFKA_LOG_DIRS"
    }
    env = {name: local(value) for name, value in services["sample-worker"]["environment"].items()}
    with (
        LocalBroker(properties=properties),
        Deployment(local(":9092"), tmp_path_factory.mktemp("stack")) as deployment,
    ):
        deployment.env = {
            name: value for name, value in deployment.env.items() if "SPAMWEIR_" not in name
        } | env
        *_, topic, _, partitions = services["sample-topic"]["command"]
        deployment.create(topic, int(partitions))
        started = deployment.start().ready()

        seed, traffic = services["seed"], services["traffic"]
        files = {mount["target"]: mount["source"] for mount in seed["volumes"]}
        deployment.command(*(files.get(word, word) for word in seed["command"]))
        with running(sys.executable, *traffic["entrypoint"][1:], *map(local, traffic["command"])):
            yield started


@pytest.fixture(scope="module")
def prometheus(worker, tmp_path_factory):
    """A function that calls the API of a Prometheus that scrapes the worker."""
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    settings = yaml.safe_load((DEPLOY / "prometheus/prometheus.yaml").read_text())
    settings["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    settings["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in settings["rule_files"]]
    job, _ = settings["scrape_configs"]
    settings["scrape_configs"] = [job]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{worker.port}"]}]
    (folder / "settings.yaml").write_text(yaml.safe_dump(settings))

    def call(path, **parameters):
        url = f"http://{address}/api/v1/{path}?{urlencode(parameters)}"
        with urllib.request.urlopen(url, timeout=30) as answer:
            return json.load(answer)["data"]

    def has_scraped():
        try:
            return call("query", query="spamweir_ready")["result"]
        except OSError:
            return False

    flags = [f"--config.file={folder}/settings.yaml", f"--storage.tsdb.path={folder}"]
    with running(tool("prometheus"), *flags, f"--web.listen-address={address}", "--log.level=warn"):
        eventually(has_scraped)
        yield call


def test_the_sample_gets_verdicts_of_both_kinds(worker):
    for verdict in ("ham", "spam"):
        eventually(
            lambda verdict=verdict: worker.metric("spamweir_messages_total", verdict=verdict)
        )
    assert worker.metric("spamweir_dead_letters_total") == 0


def test_metrics_follow_the_conventions(worker):
    run("promtool", "check", "metrics", input=worker.get("/metrics")[1])


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana/spamweir.json").read_text())["panels"]
    for panel in panels:
        for target in panel.get("targets", ()):
            yield re.sub(r"\$\w+", lambda name: GRAFANA_VARIABLES[name[0]], target["expr"])


def test_every_dashboard_query_gives_numbers(prometheus):
    def gives_numbers(query):
        return any(each["value"][1] != "NaN" for each in prometheus("query", query=query)["result"])

    for query in dashboard_queries():
        print(query)
        eventually(lambda query=query: gives_numbers(query))


def test_every_series_that_a_query_names_exists(prometheus):
    queries = [*dashboard_queries(), *(rule["expr"] for rule in alert_rules())]
    selectors = {selector for query in queries for selector in SELECTOR.findall(query)}
    assert selectors
    assert [each for each in selectors if not prometheus("query", query=each)["result"]] == []


def test_no_rule_finds_fault_with_a_healthy_worker(prometheus):
    def quiet():
        rules = [rule for group in prometheus("rules")["groups"] for rule in group["rules"]]
        return {
            each["name"] for each in rules if (each["health"], each["state"]) == ("ok", "inactive")
        }

    # The sample's users do report mistakes, as many as a small model makes.
    expected = {rule["alert"] for rule in alert_rules()} - {"SpamweirHamReportsRising"}
    eventually(lambda: quiet() >= expected)
