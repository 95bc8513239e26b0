# Each target installs what it needs: Python packages into .venv, the rest into .tools or by apt.
PYTHON ?= python3
BIN := .venv/bin
STUBS := .tools/stubs
TOOLS := .venv/installed-test .tools/micropython32/micropython $(STUBS)
STANDINS := host/trundle/virtual/standins
BOARD_SIDE := firmware $(STANDINS) \
	shared/trundle_core/native_board.py host/trundle/deploy/onboard.py

BENCHES := bench-kit bench-bare bench-stand
# These two take long, and do the same on every bench.
ONCE := -k "not learning_episodes and not learned_route_syncs"

.PHONY: demo install test slow lint hil soak benchmarks programs $(BENCHES)

demo: install
	$(BIN)/trundle demo

install: .venv/installed

test: lint programs
	$(BIN)/pytest -n 3 --dist worksteal -m "not slow"
	$(MAKE) -j 3 --output-sync $(BENCHES)

# The suite above has run hil_tests on the virtual board as the reference rover. These are the others.
bench-bare: BENCH = --bare --rover home $(ONCE)
bench-stand: BENCH = --on-stand $(ONCE)
bench-kit: BENCH = --rover kit
$(BENCHES):
	$(BIN)/pytest -q hil_tests --results hil-results/$@ $(BENCH)

slow: $(TOOLS)
	$(BIN)/pytest -n 2 -m slow

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	MYPYPATH=$(STUBS):firmware:$(STANDINS) $(BIN)/mypy --config-file .ci/mypy-board.ini $(BOARD_SIDE)

# For a real board: make hil BENCH="--port /dev/ttyUSB0", and add --on-stand for a whole rover.
hil: .venv/installed-test
	$(BIN)/pytest hil_tests --junit-xml hil-results/junit.xml $(BENCH)

soak: $(TOOLS)
	$(BIN)/pytest tests/firmware/test_soak.py --soak-minutes 480 -s

benchmarks: $(TOOLS) programs
	.ci/packages g++ libenki-dev
	$(BIN)/python -m pip install --quiet --editable '.[peers]'
	$(BIN)/python -m benchmarks

programs:
	.ci/packages git qemu-user chromium

.venv/installed: pyproject.toml
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/packages python3-venv ca-certificates
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@

.tools/micropython32/micropython:
	.ci/micropython32 $(@D)

$(STUBS): | .venv/installed
	$(BIN)/python -m pip install --quiet --target $@ 'micropython-esp32-stubs==1.29.*'
