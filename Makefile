PYTHON ?= python3
BIN := .venv/bin
CORPORA ?= ../shared/corpora

.PHONY: install demo test quick soak lint bench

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
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'not kafka and not slow'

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
	$(BIN)/python -m benchmarks.live_reports --corpora $(CORPORA)
