import re

from tests.deploy.tools import ROOT, alert_rules
from trainer.reports import OUTCOMES
from trainer.verdicts import VERDICTS
from worker.health import Health
from worker.metrics import Metrics
from worker.reasons import REASONS
from worker.settings import Cluster

METRICS_PAGE = (ROOT / "docs/metrics.md").read_text()
SUFFIXES = {"counter": "_total", "info": "_info"}


def test_the_metrics_page_has_every_metric_with_its_type_and_labels():
    exposed = {
        family.name + SUFFIXES.get(family.type, ""): (
            family.type,
            {label for sample in family.samples for label in sample.labels} - {"le"},
        )
        for family in Metrics(Cluster(), Health(["score"])).registry.collect()
        if family.name.startswith("spamweir_")
    }
    rows = re.findall(r"^\| `(spamweir_\w+)` \| (\w+) \|(.*?)\|", METRICS_PAGE, re.MULTILINE)
    assert {name: (kind, set(re.findall(r"\w+", labels))) for name, kind, labels in rows} == exposed


def test_the_metrics_page_has_every_label_value():
    assert set(re.findall(r"`(\w+)`", METRICS_PAGE)) >= {*VERDICTS, *REASONS, *OUTCOMES}


def test_the_runbook_has_an_entry_for_each_alert():
    runbook = (ROOT / "docs/runbook.md").read_text()
    entries = re.findall(r"^## (\w+)\n\n\*\*(\w+)\.\*\*", runbook, re.MULTILINE)
    assert entries == [
        (each["alert"], each["labels"]["severity"].title()) for each in alert_rules()
    ]
