PYTHON ?= python3
NEWEST_PYTHON ?= python3.15
BIN := .venv/bin
CORPORA ?= ../shared/corpora
QUICK := -m 'not kafka and not slow'

.PHONY: install demo test quick lowest newest soak lint bench

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/spamweir demo

# A process for each lane of tests/conftest.py.
test: install
	$(BIN)/pytest --numprocesses 6 --dist loadgroup

quick: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(QUICK)

# Each dependency at the lowest version that pyproject.toml allows. The test tools are the newest.
lowest: install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .cache/$@
	$(BIN)/uv pip install --quiet --python .cache/$@ --resolution lowest-direct --editable '.[plot]'
	$(BIN)/uv pip install --quiet --python .cache/$@ --editable '.[dev]'
	.cache/$@/bin/pytest --quiet $(QUICK)

newest: install
	$(BIN)/uv venv --quiet --clear --python $(NEWEST_PYTHON) .cache/$@
	$(BIN)/uv pip install --quiet --python .cache/$@ --editable '.[dev]'
	.cache/$@/bin/pytest --quiet $(QUICK)

soak: install
	$(BIN)/python -m tests.soak
	$(BIN)/python -m tests.strain
	$(BIN)/python -m tests.upgrade

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks.stacks --corpora $(CORPORA)
	$(BIN)/python -m benchmarks.paths --corpora $(CORPORA)
	$(BIN)/python -m benchmarks.files --corpora $(CORPORA)
	$(BIN)/python -m benchmarks.scoring --corpora $(CORPORA)
	$(BIN)/python -m benchmarks.accuracy --corpora $(CORPORA)
	$(BIN)/python -m benchmarks.reports --corpora $(CORPORA)
	$(BIN)/python -m benchmarks.abuse --corpora $(CORPORA)
	$(BIN)/python -m benchmarks.ablation --corpora $(CORPORA)
	$(BIN)/python -m benchmarks.live_reports --corpora $(CORPORA)
