PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12
READY := .venv/.installed
COMPILE := -m compileall -q densitylib densitykit densityworker
PYTEST := -m pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: run docs test quick-test rehearse test-floors lint format

run: $(READY)
	$(BIN)/densitylib quickstart

# Writes the reference pages in docs/ from the code, and then the manual into site/.
docs: $(READY)
	$(BIN)/python -m docs.make_reference
	$(BIN)/python -m docs.make_site site

# The tests start hundreds of Pythons on busy cores. Each should find bytecode, and start no threads.
test quick-test rehearse test-floors: export OPENBLAS_NUM_THREADS = 1
test quick-test rehearse test-floors: export OMP_NUM_THREADS = 1

test: $(READY)
	$(BIN)/python $(COMPILE)
	$(BIN)/python $(PYTEST) -m "not rehearsal and not exhaustive"

rehearse: $(READY)
	$(BIN)/python $(COMPILE)
	$(BIN)/python $(PYTEST) -m "rehearsal and not exhaustive"

# Most tests in the folders that it leaves out build a course, draw, or grade.
quick-test: $(READY)
	$(BIN)/python $(COMPILE)
	$(BIN)/python $(PYTEST) -m "not slow and not browser and not rehearsal and not exhaustive" \
		$(addprefix --ignore=tests/,course demos grading homework marking)

# Every test, with every dependency at the oldest version that pyproject.toml allows.
test-floors: $(READY)
	$(BIN)/python -m uv venv --quiet --clear --python $(BIN)/python .venv-floors
	$(BIN)/python .ci/floors.py > .venv-floors/floors.txt
	$(BIN)/python -m uv pip install --quiet --compile-bytecode --python .venv-floors \
		--constraints .venv-floors/floors.txt --editable ".[test,docs]"
	$(BIN)/python $(COMPILE)
	.venv-floors/bin/python $(PYTEST)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIOME) ci --config-path .ci --error-on-warnings densitylib densitykit docs

format: $(READY)
	$(BIN)/ruff check --quiet --fix-only .
	$(BIN)/ruff format --quiet .
	$(BIOME) check --config-path .ci --write densitylib densitykit docs

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "densitylib needs Python 3.11 to 3.14, and this is %d.%d. Try: make PYTHON=python3.14" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/python -m uv pip install --quiet --compile-bytecode --editable ".[test,docs]"
	touch $@
