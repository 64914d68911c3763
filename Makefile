PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin
# Without stored bytecode, every interpreter that a test starts compiles the sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick lint kernels test-gpu test-versions test-lowest test-newest
.PHONY: docs reference check-outputs

demo: .venv/installed
	$(BIN)/hypembed compare mammals --report mammals.html

# Files go out in order of name. By default those with few tests, which are the slow ones, come last
# and leave one worker idle.
test: .venv/installed-for-tests
	$(MAKE) --no-print-directory --jobs 2 lint kernels
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-quick: kernels
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile -m "not slow"

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2

# Compile the search, and the trainer for float64 and float32, or each worker would do so as well.
kernels: .venv/installed-for-tests
	$(BIN)/python -c 'import hypembed as he; he.fit("karate", "E2", epochs=10)'
	$(BIN)/python -c 'import hypembed as he; he.fit("tree:100,2", "E64", epochs=1, init="random")'

# Open build/site/index.html. A broken link or anchor fails the build.
docs: .venv/installed-for-docs
	$(BIN)/mkdocs build

# Writes docs/reference from the docstrings and the commands' help.
reference: .venv/installed-for-tests
	$(BIN)/python -m tools.reference

# Runs the manual's examples at full size. FLAGS may name pages, and --rewrite mends their outputs.
check-outputs: .venv/installed-for-tests
	OMP_NUM_THREADS=1 $(BIN)/python -m tools.examples $(FLAGS)

# Checks and times both GPU engines and the GNNs. With no card: make test-gpu FLAGS=--rehearse
test-gpu: .venv/installed-for-tests
	$(BIN)/python experiments/benchmark/card.py $(FLAGS)

# Both ends of the ranges in setup.cfg: the main job, and then these tests.
VERSION_TESTS ?= tests/cli/test_help.py tests/cli/test_nothing_lost.py \
	tests/storage/test_saved_formats.py tests/test_docs.py
VERSION_PACKAGES := --editable ".[cluster,formats,gnn]" faiss-cpu hypothesis mpmath pytest

test-versions: test-lowest test-newest

test-lowest test-newest: export OMP_NUM_THREADS = 1
test-lowest test-newest: export NUMBA_CACHE_DIR = $(CURDIR)/$(<D)/numba
test-lowest test-newest: test-%: build/%/installed
	$(<D)/bin/hypembed compare mammals --seeds 2 --epochs 20 --report $(<D)/mammals.html
	$(<D)/bin/pytest -q $(VERSION_TESTS)

build/lowest/installed: setup.cfg
	$(PYTHON) -m venv $(@D)
	sed -nE 's/^ +([a-z0-9_-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' setup.cfg > $(@D)/floors.txt
	$(@D)/bin/pip install --quiet --no-compile --constraint $(@D)/floors.txt $(VERSION_PACKAGES)
	touch $@

build/newest/installed: setup.cfg
	$(NEWEST_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile --upgrade --upgrade-strategy eager $(VERSION_PACKAGES)
	touch $@

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-for-docs: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[docs]"
	touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench,cluster,cuda,docs,formats,gnn,test]"
	touch $@
