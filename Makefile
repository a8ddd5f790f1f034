PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: book test lint

book: $(READY)
	TQDM_DISABLE=1 $(BIN)/jupyter-book build . -W --keep-going --all

test: $(READY)
	$(BIN)/python -m pytest -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
