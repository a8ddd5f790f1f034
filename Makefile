PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: book test test-slow baselines figure lint

book: $(READY)
	rm -rf _build
	$(BIN)/modavg book -o _build/html

# The cells of one notebook must reach the same worker.
test: $(READY)
	$(BIN)/python -m pytest -n 2 --dist loadscope

test-slow: $(READY)
	$(BIN)/python -m pytest -n 2 -m slow

baselines: $(READY)
	$(BIN)/python tests/baselines/regenerate.py

figure: $(READY)
	$(BIN)/python benchmarks/readme_figure.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps -e .
	touch $@
