PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Every extra but PyTorch, which is large: its tests skip here, and .ci/run installs it.
EXTRAS := cjk,dask,documents,langchain,llama-index,pandas,plots,serve,sklearn,spacy

.PHONY: demo test test-floors lint

demo: $(VENV)/.base
	$(BIN)/wordmover search examples/sample.txt "the plane was late" -k 2 --explain

test: $(VENV)/.test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# The same tests, with each of the package's own dependencies at the oldest version that it allows.
test-floors: $(VENV)/.test
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)-floors
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct --no-deps --all-extras pyproject.toml \
		> $(VENV)-floors/floors.txt
	$(BIN)/uv pip install --quiet --python $(VENV)-floors --constraints $(VENV)-floors/floors.txt \
		--editable ".[$(EXTRAS)]" --group test
	$(VENV)-floors/bin/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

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

$(VENV)/.test: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]" --group test --group lint
	touch $@
