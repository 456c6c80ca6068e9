"""The outside programs that check deploy/."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def tool(name):
    """The program's path. It is optional, except in CI."""
    path = shutil.which(name)
    if path is None:
        if os.environ.get("CI"):
            pytest.fail(f"CI needs {name}")
        pytest.skip(f"{name} is not installed")
    return path


def run(name, *arguments, input=None):
    """The output of a program that must succeed."""
    done = subprocess.run(
        [tool(name), *map(str, arguments)], cwd=ROOT, input=input, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compose_services():
    """As Compose reads them from the repository's root, with the optional profile."""
    return yaml.safe_load(run("docker-compose", "--profile", "sample", "config"))["services"]


def alert_rules():
    groups = yaml.safe_load((DEPLOY / "prometheus/alerts.yaml").read_text())["groups"]
    return [rule for group in groups for rule in group["rules"]]
