PYTHON ?= python3
BIN := .venv/bin
DEMO := factlink/bundled/sample/demo.txt
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-slow lint

demo: .venv/.base
	@cat $(DEMO); echo
	@model=; $(BIN)/factlink download || { model=' --checkpoint=small'; \
		echo 'The demo runs --checkpoint=small instead, which finds fewer facts.' >&2; }; \
	$(BIN)/factlink extract --text="$$(cat $(DEMO))" --format=table $$model && \
	echo "Next: . $(BIN)/activate; factlink extract$$model --text='Marie Curie was born in Warsaw.'" >&2

test: .venv/.test
	$(BIN)/pytest -q

# Installs the heavy extras: PyTorch, Ray, spaCy and Stanza.
test-slow: .venv/.test-slow
	$(BIN)/pytest -q -m slow

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/.base: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "factlink needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	@touch $@

.venv/.test .venv/.test-slow .venv/.lint: .venv/.%: .venv/.base
	$(INSTALL) --editable '.[$*]'
	@touch $@
