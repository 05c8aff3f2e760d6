PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := "$(BIN)/python" -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint benchmarks pins reference

.venv/installed: pyproject.toml constraints.txt
	test -x "$(BIN)/python" || $(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[dev]"
	$(INSTALL) --no-deps te2rules
	"$(BIN)/python" -m compileall -q src
	touch $@

demo: .venv/installed
	"$(BIN)/millsight" train
	"$(BIN)/millsight" promote yarn-strength
	mkdir -p demo
	"$(BIN)/python" -c "from millsight.data import yarn; yarn.simulate(40, seed=1).to_csv('demo/new_lots.csv', index=False)"
	"$(BIN)/millsight" predict yarn-strength demo/new_lots.csv --explain -o demo/predictions.csv

test: .venv/installed
	OMP_NUM_THREADS=1 "$(BIN)/python" -m pytest -q -n auto --maxprocesses 4 --dist worksteal -m "not system"
	OMP_NUM_THREADS=1 "$(BIN)/python" -m pytest -q -n 2 --dist loadgroup -m "system and not (plain or wine)"

lint: .venv/installed
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

benchmarks: .venv/installed
	$(INSTALL) --editable ".[bench]"
	"$(BIN)/python" -m benchmarks $(ONLY)

reference: .venv/installed
	"$(BIN)/python" scripts/reference.py

pins:
	PATH="$(BIN):$$PATH" .ci/pins $(UPGRADE)
