import re

from spamweir.model.verdicts import VERDICTS
from spamweir.reports import OUTCOMES
from spamweir_worker.config.settings import Cluster
from spamweir_worker.formats.reasons import REASONS
from spamweir_worker.runtime.health import Health
from spamweir_worker.runtime.metrics import Metrics
from tests.deploy.tools import ROOT, alert_rules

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


def test_each_alert_links_to_its_entry_in_the_runbook():
    for rule in alert_rules():
        page, _, anchor = rule["annotations"]["runbook_url"].partition("#")
        headings = re.findall(r"^## (\w+)$", (ROOT / page).read_text(), re.MULTILINE)
        assert anchor == rule["alert"].lower()
        assert anchor in map(str.lower, headings)
