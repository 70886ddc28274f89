PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/.base
	$(BIN)/wordmover search examples/sample.txt "the plane was late" -k 2 --explain

test: $(VENV)/.test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Every extra but PyTorch, which is large: its tests skip here, and .ci/run installs it.
$(VENV)/.test: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable ".[cjk,dask,pandas,plots,sklearn,spacy]" --group test --group lint
	touch $@
