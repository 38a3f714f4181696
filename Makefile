PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
COMPILED := pyproject.toml CMakeLists.txt $(wildcard pyengine/*.*) \
	$(shell find engine firmware_sim -type f)
C_FILES = $(shell git ls-files '*.c' '*.h' 'firmware_sim/*.cpp')
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-slow lint esphome

demo: .venv/installed
	$(BIN)/popword demo

test: .venv/installed-test
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: .venv/installed-test
	$(BIN)/pytest -n 2 --dist worksteal -m slow

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	clang-format --dry-run --Werror $(C_FILES)
	clang-tidy --quiet $(filter-out %/semihosting.c,$(filter %.c,$(C_FILES))) -- -std=c99 \
		-Iengine/include -Iengine/host -Ifirmware_sim -Ifirmware_sim/boards/shared \
		-Ifirmware_sim/listener

# For its tests. It needs a newer Python than ours, and pins libraries that we share.
esphome: .venv/bin/esphome

.venv/bin/esphome: | .venv/bin/pip
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv/esphome --channel conda-forge python=3.13 pip
	.venv/esphome/bin/pip install --quiet 'esphome==2026.10.*'
	ln -s ../esphome/bin/esphome $@

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/installed: $(COMPILED) | .venv/bin/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: $(COMPILED) | .venv/bin/pip
	$(BIN)/pip install --quiet --editable '.[test,$*]'
	touch $(sort $@ .venv/installed .venv/installed-test)
