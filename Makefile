PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin
# Without stored bytecode, every interpreter that a test starts compiles the sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick lint kernels test-gpu test-versions test-lowest test-newest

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

# Checks and times both GPU engines and the GNNs. With no card: make test-gpu FLAGS=--rehearse
test-gpu: .venv/installed-for-tests
	$(BIN)/python experiments/benchmark/card.py $(FLAGS)

# Both ends of the ranges in setup.cfg: the main job, and then these tests.
VERSION_TESTS ?= tests/cli/test_nothing_lost.py tests/test_docs.py
VERSION_PACKAGES := --editable ".[cluster,formats,gnn]" faiss-cpu hypothesis mpmath pytest

test-versions: test-lowest test-newest

# This page's example needs gensim, whose wheels come late for a new Python.
test-newest: VERSION_TESTS += --deselect "tests/test_docs.py::test_the_examples_run[models.md]"
test-lowest test-newest: export OMP_NUM_THREADS = 1
test-lowest test-newest: export NUMBA_CACHE_DIR = $(CURDIR)/$(<D)/numba
test-lowest test-newest: test-%: build/%/installed
	$(<D)/bin/hypembed compare mammals --seeds 2 --epochs 20 --report $(<D)/mammals.html
	$(<D)/bin/pytest -q $(VERSION_TESTS)

build/lowest/installed: setup.cfg
	$(PYTHON) -m venv $(@D)
	sed -nE 's/^ +([a-z0-9_-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' setup.cfg > $(@D)/floors.txt
	$(@D)/bin/pip install --quiet --no-compile --constraint $(@D)/floors.txt $(VERSION_PACKAGES) gensim
	touch $@

build/newest/installed: setup.cfg
	$(NEWEST_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile --upgrade --upgrade-strategy eager $(VERSION_PACKAGES)
	touch $@

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-for-tests: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench,cluster,cuda,formats,gnn,test]"
	touch $@
