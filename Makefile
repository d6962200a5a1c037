PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
OFFLINE := sh scripts/loopback-only.sh
PAGES := tests/harness/report/browser
export PYTHON VENV

.PHONY: demo lint test test-fast test-slow test-hosts test-pages test-package test-action bench soak picture

demo: $(READY)
	$(BIN)/askgate demo

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	sh scripts/check-tools.sh
	$(OFFLINE) $(BIN)/pytest -n 3 --ignore $(PAGES) -m 'not (slow or hosts or soak or action)'

test-slow: $(READY)
	$(OFFLINE) $(BIN)/pytest -n 2 --ignore $(PAGES) -m 'slow and not (hosts or soak or action)'

test-fast: $(READY)
	$(OFFLINE) $(BIN)/pytest -n 2 --ignore $(PAGES) -m 'not (agent or slow or hosts or soak or action)'

test-hosts: $(READY)
	sh scripts/install-hosts.sh
	$(OFFLINE) $(BIN)/pytest -n 2 -m hosts

test-pages: $(READY)
	$(OFFLINE) $(BIN)/pytest $(PAGES)

test-package: $(READY)
	sh scripts/check-package.sh

# Not offline, since the action installs packages. The test cuts the network off before it starts the agent.
test-action: $(READY) $(VENV)/linters
	PATH="$(abspath $(VENV))/linters/bin:$$PATH" $(BIN)/pytest -m action tests/action

$(VENV)/linters: | $(READY)
	micromamba create --yes --quiet --prefix $(abspath $@) --channel conda-forge actionlint=1.7 shellcheck

bench: $(READY)
	$(OFFLINE) $(BIN)/python -m benchmarks

soak: $(READY)
	$(OFFLINE) $(BIN)/pytest -n 2 -m soak
	$(OFFLINE) $(BIN)/python -m tests.faults.soak

picture: $(READY)
	$(OFFLINE) $(BIN)/python scripts/draw_tree.py
	$(OFFLINE) $(BIN)/python scripts/draw_comparison.py
