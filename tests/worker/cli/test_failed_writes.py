"""A full disk or a closed stream gives one line, and costs no file."""

import os
import resource
import shlex
import subprocess
import sys
from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

from spamweir_worker.cli.main import app
from spamweir_worker.dev.demo.schedule import SAMPLE
from tests.worker.deployment import SPAMWEIR

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")

FULL = "spamweir: Cannot write to standard output: No space left on device.\n"
CLOSED = "spamweir: Cannot write to standard output: it is closed.\n"


def shell(line, **options):
    options.setdefault("stdout", subprocess.PIPE)
    command = f"exec {shlex.join(SPAMWEIR)} {line}"
    return subprocess.run(command, shell=True, stderr=subprocess.PIPE, text=True, **options)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    assert CliRunner().invoke(app, ["train", str(SAMPLE), "--out", str(path)]).exit_code == 0
    return path


@pytest.mark.parametrize("command", ["--help", "schema report"])
@pytest.mark.parametrize(("redirection", "said"), [(">/dev/full", FULL), (">&-", CLOSED)])
def test_results_that_cannot_be_written_give_one_line(command, redirection, said):
    done = shell(f"{command} {redirection}")
    assert (done.returncode, done.stderr) == (1, said)


@pytest.mark.parametrize("command", ["--help", "schema report"])
def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = shell(command, stdout=pipe)
    assert (done.returncode, done.stderr) == (141, "")


def test_a_closed_input_gives_one_line():
    done = shell("report spam - <&-")
    assert (done.returncode, done.stderr) == (1, "spamweir: Bad file descriptor.\n")


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_notes_that_cannot_be_written_cost_no_result(model, redirection):
    done = shell(f"classify --model {model} - {redirection}", input="lunch?\n")
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1)


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("flag", ["--out", "--scores", "--plot"])
def test_a_full_disk_leaves_the_old_file(model, tmp_path, flag):
    old = tmp_path / "old.png"
    old.write_text("good")
    command = ["train"] if flag == "--out" else ["evaluate", "--model", str(model)]
    with room_for(100):
        result = CliRunner().invoke(app, [*command, str(SAMPLE), flag, str(old)])

    assert str(result.exception) == f"Cannot write {old}: File too large."
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"good"]
