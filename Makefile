# Each target sets up what it needs in .venv. Only Python 3.11 or later has to be there.
#   make test PYTEST_ARGS="-k rules -n 0"    passes options to pytest
#   make demo PYTHON=python3.13              chooses the Python that .venv is made from

VENV := .venv
BIN := $(VENV)/bin
PYTHON ?= python3 python3.14 python3.13 python3.12 python3.11 python
PYTEST_ARGS ?=

.PHONY: help demo test lint bench setup constraints
.NOTPARALLEL:

help:
	@echo "make demo         tell one user's story through the engine"
	@echo "make test         run the tests"
	@echo "make lint         check style, types and the direction of imports"
	@echo "make bench        measure speed"
	@echo "make setup        install the development tools and every extra"
	@echo "make constraints  pin the versions that are in $(VENV) now"

demo: $(VENV)/.base
	@$(BIN)/penchant demo

test: setup
	$(BIN)/python -m pytest -n 2 --dist loadgroup $(PYTEST_ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks.speed

setup: $(VENV)/.dev

constraints:
	{ echo "# The versions that the tests last passed with. Written by \`make constraints\`."; \
	  $(BIN)/python -m pip list --format freeze --exclude penchant --exclude pip --exclude setuptools; \
	} > constraints.txt

# uv is many times faster than pip, but it does not read pip's settings, so pip has the last word.
# Compiling now keeps commands quick to start where PYTHONDONTWRITEBYTECODE is set.
define install
@echo "Installing $(2) into $(VENV)..." >&2
@{ { test -x $(BIN)/uv || $(BIN)/python -m pip install -q -c constraints.txt uv; } && \
   $(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt -e '$(1)'; } || \
 { echo "Trying again with pip..." >&2; $(BIN)/python -m pip install -q -c constraints.txt -e '$(1)'; }
@$(BIN)/python -m compileall -q src
endef

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install,.,Penchant)
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(call install,.[dev],Penchant with its extras and development tools)
	@touch $@ $(VENV)/.base

$(BIN)/pip:
	@for python in $(PYTHON); do \
	  if "$$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then \
	    exec "$$python" -m venv $(VENV); \
	  fi; \
	done; \
	echo "Penchant needs Python 3.11 or later; found: $$($(firstword $(PYTHON)) --version 2>&1)." >&2; \
	echo "Install a newer one, or name it: make $(MAKECMDGOALS) PYTHON=/path/to/python3.11" >&2; \
	exit 1
