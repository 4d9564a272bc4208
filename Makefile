PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint bench stress fuzz extras clean
.PRECIOUS: $(VENV)/.with-%

demo: $(VENV)/.base
	@$(BIN)/python examples/demo.py

test: $(VENV)/.with-test
	$(BIN)/python -m pytest -n auto $(ARGS)

lint: $(VENV)/.with-lint $(VENV)/.with-semantic
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks $(ARGS)

stress: $(VENV)/.with-test
	MEMIDX_TEST_STRESS=full $(BIN)/python -m pytest tests/stress $(ARGS)

fuzz: $(VENV)/.with-test $(VENV)/.with-fuzz
	$(BIN)/python -m tests.fuzz $(ARGS)

# Optional parts, such as EXTRAS="semantic browser dsh". `make test` skips the tests of those that are absent.
extras: $(EXTRAS:%=$(VENV)/.with-%)

clean:
	rm -rf $(VENV) .hosts dist

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.with-%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
