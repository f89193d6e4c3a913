# Needs only Python 3.11 or later, pip and make. Everything installs into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
READY := $(VENV)/installed
export PATH := $(BIN):$(PATH)

.PHONY: install lab test lint outputs wheel binder

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv "$(VENV)"
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch "$@"

lab: $(READY)
	"$(BIN)/jupyter" lab notebooks --LabApp.default_url=/lab/tree/00_start_here.ipynb $(ARGS)

test: $(READY)
	DIALOGKIT_FETCH_CORPORA=0 "$(BIN)/pytest" $(ARGS)

lint: $(READY)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

# Build the wheel, and try it outside the checkout, with no extras. FROM=git tries a git URL.
wheel: $(READY)
	"$(BIN)/python" tools/try_install.py $(FROM)

# Build Binder's environment with micromamba, and run every notebook as Binder would.
binder:
	bash tools/rehearse.sh $(ENVIRONMENT)

# Copy in the exercises, run the notebooks on the real corpora, and store what they show.
NOTEBOOKS ?= notebooks/*.ipynb notebooks/solutions/*.ipynb
outputs: $(READY)
	"$(BIN)/python" tools/exercises.py
	DIALOGKIT_REQUIRE_CORPORA=1 DIALOGKIT_STRICT=1 TQDM_DISABLE=1 \
		"$(BIN)/jupyter" nbconvert --execute --inplace \
		--ExecutePreprocessor.store_widget_state=False \
		--ExecutePreprocessor.record_timing=False --coalesce-streams $(NOTEBOOKS)
