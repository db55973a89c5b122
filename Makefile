# lz4 has no build for Python 3.15 yet.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint starter language

demo: .venv/product
	$(BIN)/tmrw demo

test: .venv/test
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports --no-cache

# make starter DATA=folder, where the folder holds tweets/, posts/, spans/ and normalization/
starter: .venv/starter
	$(BIN)/python -m tools rebuild $(DATA)

# make language CODE=pt LABELS=train.norm: see docs/languages.md
language: .venv/starter
	$(BIN)/python -m tools language $(CODE) $(LABELS)

$(BIN)/python:
	@command -v $(PYTHON) >/dev/null || { echo "tmrw needs $(PYTHON), or another of 3.14 or later: make PYTHON=..."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml | $(BIN)/python
	@echo "Installing tmrw into .venv ..."
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/test .venv/bench .venv/starter: pyproject.toml | $(BIN)/python
	@echo "Installing tmrw with its $(@F) extra into .venv ..."
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	@touch $@
