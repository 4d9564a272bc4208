PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
OLDEST_PYTHON ?= /usr/bin/python3
# Between them these use every dependency, and every parser of text.
OLDEST_TESTS := tests/core tests/fuzz tests/web/test_guard.py tests/web/test_embedded.py tests/index/search tests/index/test_build.py \
	tests/index/test_freshness.py tests/store/test_settings.py tests/features/pages \
	tests/features/transfer tests/hosts/test_mcp.py tests/hosts/transcripts \
	tests/hosts/install/test_text_edits.py tests/cli/test_commands.py tests/test_released_data.py

.PHONY: demo test test-oldest test-setup test-windows lint bench stress fuzz extras clean
.PRECIOUS: $(VENV)/.with-%

demo: $(VENV)/.base
	@$(BIN)/python examples/demo.py

test: $(VENV)/.with-test
	$(BIN)/python -m pytest -n auto $(ARGS)

# On the system's Python, with the lowest version of each dependency that pyproject.toml allows.
# The sample data measures quality, which no version changes.
test-oldest: $(VENV)/oldest/.installed
	MEMIDX_TEST_DATA=$(VENV)/none $(VENV)/oldest/bin/python -m pytest -n auto -m 'not (browser or host or model)' $(OLDEST_TESTS) $(ARGS)

# From `pipx install` to four real agents. It needs pipx, and the CLIs that .ci/install-hosts fetches.
test-setup: $(VENV)/.with-test
	MEMIDX_TEST_SETUP=1 $(BIN)/python -m pytest tests/hosts/test_real_setup.py $(ARGS)

# Under Wine, with a Windows Python. ARGS can name the tests.
test-windows: $(VENV)/windows/.installed
	.ci/wine/python $(VENV)/windows -m pytest -m 'not (browser or host or model)' $(ARGS)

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
# uv installs these large packages in a third of pip's time.
extras:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --system-certs --python $(VENV) --compile-bytecode --editable ".[$$(echo $(EXTRAS) | tr ' ' ,)]"
	@touch $(VENV)/.base $(EXTRAS:%=$(VENV)/.with-%)

clean:
	rm -rf $(VENV) .hosts dist

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/oldest/.installed: $(VENV)/.with-oldest
	$(BIN)/uv venv --quiet --clear --python $(OLDEST_PYTHON) $(@D)
	$(BIN)/uv pip install --quiet --system-certs --python $(@D) --resolution lowest-direct --compile-bytecode --editable ".[test]"
	@touch $@

$(VENV)/windows/.installed: $(VENV)/.with-oldest $(wildcard .ci/wine/*)
	PATH="$(abspath $(BIN)):$$PATH" .ci/wine/install $(@D)
	@touch $@

$(VENV)/.with-%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
