"""The pages that list what the code offers stay true to it."""

import json
import re
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from spamweir_worker.cli.main import app
from spamweir_worker.formats.reasons import REASONS

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"


def default_of(option):
    return option.show_default if isinstance(option.show_default, str) else option.default


def shown(default):
    if default is None or default is False or default == ():
        return ""
    return f"`{' '.join(default) if isinstance(default, tuple) else default}`"


def test_the_settings_page_lists_every_flag_with_its_default():
    options = typer.main.get_command(app).commands["run"].params
    rows = re.findall(
        r"^\| `(--[a-z-]+)` \| (`.*?`)? ?\|", (DOCS / "settings.md").read_text(), re.M
    )

    assert dict(rows) == {option.opts[0]: shown(default_of(option)) for option in options}


def parsed(schema):
    """Releases of msgspec differ in the order of alternatives, which means nothing."""

    def in_order(node):
        return node | {"anyOf": sorted(node.get("anyOf", ()), key=repr)}

    return json.loads(schema, object_hook=in_order)


@pytest.mark.parametrize("name", ["message", "report", "verdict"])
def test_the_schemas_are_those_of_the_code(name):
    printed = CliRunner().invoke(app, ["schema", name]).stdout
    assert parsed((DOCS / "schemas" / f"{name}.json").read_text()) == parsed(printed)


def test_every_reason_for_a_dead_letter_is_explained():
    page = (DOCS / "wiring.md").read_text()
    assert [reason for reason in REASONS if f"| `{reason}` |" not in page] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *DOCS.glob("*.md")], ids=lambda path: path.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
