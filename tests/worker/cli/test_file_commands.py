import gzip
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spamweir import load
from spamweir.errors import UserError
from spamweir.store.model_files import read_entries
from spamweir_worker.cli.main import app

SPAM, HAM = "WIN a free cash prize, claim now", "see you at lunch tomorrow"
HOSTILE = "[bold]\x1b[2J\x9b\u202e:smile:"
FILLERS = [first + second for first in "bdfgklmp" for second in ("an", "el", "ip", "os", "ut")]
ROWS = [
    {"text": f"{filler * 3} {text} {filler}", "label": label}
    for filler in FILLERS
    for text, label in ((SPAM, "spam"), (HAM, "ham"))
]


def spamweir(*arguments, input=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    return write(tmp_path_factory.mktemp("files") / "rows.jsonl", ROWS)


@pytest.fixture(scope="module")
def model(labelled):
    path = labelled.with_name("model")
    result = spamweir("train", labelled, "--out", path)
    assert "40 spam, 40 ham" in result.stderr
    return path


def test_the_format_does_not_change_the_model(model, tmp_path):
    table = "Title\n\nv1;v2\n" + "".join(f"{row['label']};{row['text']}\n" for row in ROWS)
    spamweir("train", "-", "--out", tmp_path / "model", input=table.encode("utf-16"))
    assert read_entries(tmp_path / "model") == read_entries(model)


def test_the_flags_for_reading_reach_the_reader(tmp_path):
    table = "a,b,kind\né,one,bad\nü,two,good\nx,three,open\n".encode("cp437")
    flags = "--text-column a --text-column b --label-column kind --encoding cp437"
    flags += " --spam-label bad --skip-label open"
    out = tmp_path / "model"
    notes = spamweir("train", "-", "--out", out, *flags.split(), input=gzip.compress(table)).stderr
    assert "cp437, separated by commas; text in 'a' and 'b', label in 'kind'" in notes
    assert "1 spam ('bad': 1), 1 ham ('good': 1), 1 skipped ('open': 1)" in notes


def test_classify_gives_one_verdict_for_each_row_in_order(model, tmp_path):
    rows = [{"id": row, "text": (SPAM, HAM, "")[row % 3]} for row in range(30_000)]
    verdicts = lines(spamweir("classify", "--model", model, write(tmp_path / "a", rows)).stdout)
    scores = load(model).predict_proba([SPAM, HAM, ""])[:, 1].round(4).tolist()
    assert [each["id"] for each in verdicts] == list(range(30_000))
    assert [each["score"] for each in verdicts] == scores * 10_000
    assert [each["verdict"] for each in verdicts[:2]] == ["spam", "ham"]


def test_classify_takes_standard_input_and_thresholds(model):
    result = spamweir("classify", "--model", model, "--spam-threshold", 1, input=f"{SPAM}\n{HAM}\n")
    assert [each["verdict"] for each in lines(result.stdout)] == ["unsure", "ham"]


@pytest.mark.parametrize("identifier", [HOSTILE, "\ud800"], ids=["controls", "surrogate"])
def test_ids_come_back_escaped(model, identifier):
    record = json.dumps({"id": identifier, "text": HAM})
    output = spamweir("classify", "--model", model, input=record).stdout
    assert output.rstrip().isprintable()
    assert lines(output)[0]["id"] == identifier


def test_a_closed_pipe_is_quiet(model, tmp_path):
    path = write(tmp_path / "a.jsonl", [{"text": HAM}] * 20_000)
    command = [sys.executable, "-m", "spamweir_worker", "classify", "--model", model, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read().decode() == f"{path}: ascii, JSON; text in 'text'\n"


def test_an_explanation_adds_up_to_the_score(model):
    found = json.loads(spamweir("explain", "--model", model, "--json", SPAM).stdout)
    total = found["prior"] + found["rest"] + sum(piece["push"] for piece in found["pieces"])
    assert 1 / (1 + math.exp(-total)) == pytest.approx(found["score"], abs=1e-5)
    shown = spamweir("explain", "--model", model, "-", input=SPAM + "\n").stdout
    assert "prize" in shown
    assert f"Score {found['score']:.4f}" in shown


def test_users_text_stays_text(model, tmp_path):
    rows = [*ROWS, {"text": f"{HOSTILE} {SPAM}", "label": "ham"}]
    shown = spamweir("evaluate", write(tmp_path / "\x1b[2J", rows), "--online", "--skip", 80)
    assert r"[bold]\x1b[2J\x9b\u202e:smile:" in shown.stdout
    for result in (shown, spamweir("explain", "--model", model, HOSTILE)):
        assert result.output.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("flags", "counted", "scored"),
    [
        ("", 80, 80),
        ("--split 0.75 --seed 3 --compare --stop-words --alpha 0.5", 20, 20),
        ("--train-first 50", 30, 30),
        ("--online --shuffle --skip 50% --compare", 40, 80),
        ("--online --labelled-first 60 --report-spam 0.5 --only-mistakes --delay 2", 20, 80),
        ("--online --as-deployed --labelled-first 60", 20, 80),
    ],
)
def test_evaluate(labelled, tmp_path, flags, counted, scored):
    scores, picture = tmp_path / "scores", tmp_path / "curves.png"
    outputs = ["--json", "--scores", scores, "--plot", picture]
    results = json.loads(spamweir("evaluate", labelled, *flags.split(), *outputs).stdout)
    assert (results["counted"], results["at_even_odds"]["errors"]) == (counted, 0)
    assert len(results["compared"]) == 2 * ("--compare" in flags)
    written = [float(line) for line in scores.read_text().splitlines()]
    assert (len(written), sum(map(math.isfinite, written))) == (len(ROWS), scored)
    assert picture.read_bytes().startswith(b"\x89PNG")


def evaluated(*arguments):
    return json.loads(spamweir("evaluate", *arguments, "--json").stdout)


def test_as_deployed_alone_has_users_report_all_delivered_spam(labelled):
    spelled_out = ["--labelled-first", 0, "--report-spam", 1, "--report-ham", 0, "--delay", 0]
    alone = evaluated(labelled, "--online", "--as-deployed")
    assert alone == evaluated(labelled, "--online", "--as-deployed", *spelled_out)
    assert alone != evaluated(labelled, "--online")


@pytest.mark.parametrize("protocol", ["--online", "--folds=2"])
def test_evaluate_takes_a_budget_or_a_threshold(labelled, protocol):
    budgeted = evaluated(labelled, protocol, "--max-good-blocked", "2%")
    assert budgeted["max_good_blocked"] == 0.02
    assert budgeted["at_thresholds"]["spam_caught"] > 0
    fixed = evaluated(labelled, protocol, "--spam-threshold", 1)
    assert (fixed["max_good_blocked"], fixed["spam_threshold_range"]) == (None, [1, 1])
    assert fixed["at_thresholds"]["spam_caught"] == 0


def test_evaluate_measures_a_model_file(labelled, model, tmp_path):
    shown = spamweir("evaluate", labelled, "--model", model, "--plot", tmp_path / "curves.png")
    assert "80 of the 80 rows are among the model's own lessons" in shown.stderr
    assert "91.19% to 100.00%" in shown.stdout
    assert (tmp_path / "curves.png").exists()

    only_ham = write(tmp_path / "ham.jsonl", [{"text": HAM, "label": "ham"}])
    result = spamweir("evaluate", only_ham, "--model", model, "--json")
    results = json.loads(result.stdout)
    assert "lessons" not in result.stderr
    assert results["thresholds"]["spam"] == load(model).thresholds_.spam
    assert results["intervals"]["good_blocked"] == pytest.approx([0, 0.975])
    assert results["intervals"]["spam_caught"] is None


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train {0}", "either --out MODEL or --publish"),
        ("train {0} --out {0}", "would be overwritten"),
        ("train {0} --out {0}/none/model", "there is no folder"),
        ("train {0} --out {0}.model --spam-label junk2", "No row has the label 'junk2'"),
        ("train {0} --out {0}.model --encoding hex", "--encoding takes a name such as gbk"),
        ("evaluate {0} --scores {0}", "would be overwritten"),
        ("evaluate {0} --split 0.8 --online", "one protocol"),
        ("evaluate {0} --split 80", "between 0 and 1"),
        ("evaluate {0} --delay 0", "Add --online to use --delay"),
        ("evaluate {0} --online --skip 80", "leaves none"),
        ("evaluate {0} --online --skip half", "such as 50%"),
        ("evaluate {0} --online --delay 5 --compare", "every row labelled"),
        ("evaluate {0} --as-deployed", "Add --online to use --as-deployed"),
        ("evaluate {0} --online --as-deployed --compare", "leave out --as-deployed"),
        ("evaluate {0} --alpha 2", "add --compare"),
        ("evaluate {0} --model {0} --live", "one model, not --model and --live"),
        ("evaluate {0} --model {0} --online --delay 0", "leave out --online and --delay"),
        ("evaluate {0} --live --compare", "--live measures a model as it is"),
        ("evaluate {0}.other --model {0} --scores {0}", "would be overwritten"),
        ("evaluate {0} --folds 41", "41 rows of each label"),
        ("evaluate {0} --train-first 1", "no ham"),
    ],
)
def test_mistakes_get_a_sentence(labelled, command, message):
    with pytest.raises(UserError, match=message):
        spamweir(*(word.format(labelled) for word in command.split()))


def test_published_rows_give_the_live_model_the_scores_of_the_file(deployment, labelled, model):
    deployment.create(deployment.cluster.input_topic)
    deployment.start().ready()
    assert "learned 80 rows" in deployment.command("train", str(labelled), "--publish").stdout
    live = deployment.command("classify", input=f"{SPAM}\n{HAM}\n").stdout
    assert live == spamweir("classify", "--model", model, input=f"{SPAM}\n{HAM}\n").stdout
    measured = json.loads(deployment.command("evaluate", str(labelled), "--live", "--json").stdout)
    expected = evaluated(labelled, "--model", model)
    for key in ("thresholds", "at_thresholds", "intervals"):
        assert measured[key] == expected[key]


def test_train_says_when_the_rows_are_too_few_for_any_verdict(labelled, tmp_path):
    few, out = write(tmp_path / "few", ROWS[:4]), tmp_path / "model"
    assert "every verdict will be unsure" in spamweir("train", few, "--out", out).stderr
    assert "unsure" not in spamweir("train", labelled, "--out", out).stderr


def test_unwritable_outputs_are_refused_before_the_input_is_read(tmp_path):
    with pytest.raises(UserError, match="it is a folder"):
        spamweir("train", tmp_path / "missing", "--out", tmp_path)
    with pytest.raises(UserError, match=r"ends in one of \.png"):
        spamweir("evaluate", tmp_path / "missing", "--plot", tmp_path / "curves")


def test_explain_names_a_text_that_is_cut_short(model):
    with pytest.raises(UserError, match="standard input, line 1: a character is cut short"):
        spamweir("explain", "--model", model, "-", input=HAM.encode("utf-16")[:-1])


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line(model, labelled):
    command = [sys.executable, "-m", "spamweir_worker", "classify", "--model", model, labelled]
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode
    assert "spamweir: Cannot write to standard output: No space left on device." in result.stderr
    assert "Traceback" not in result.stderr
