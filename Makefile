# Each target installs what it needs first.
# BENCH, LIT, IDIOMS, SPELLINGS and CRATES pass arguments on to their targets:
#   make bench BENCH='-k gemm_ijk -v polyguard,openblas'

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
PLUGIN := $(TARGET)/release/libpolyguard.so
VENV := $(TARGET)/venv
LIT := lit
JULIA := CARGO_TARGET_DIR=$(TARGET) scripts/julia.sh --startup-file=no --project=julia
PYTHON := POLYGUARD_PLUGIN=$(PLUGIN) IDIOM_CRATES=$(TARGET)/idiom-crates PYTHONPATH=lit/support python3

# LLVM 18 is in few distributions, so `make test` may put one here.
LLVM_18 := $(or $(LLVM_SYS_180_PREFIX),$(shell llvm-config-18 --prefix 2>/dev/null),$(TARGET)/llvm-18)
export LLVM_SYS_180_PREFIX := $(LLVM_18)
# The command embeds these plugins, and so need not build its own.
export POLYGUARD_PLUGINS := $(TARGET)/release

HOST_CXX := $(wildcard pass/plugin/src/*.cpp)
FORMATTED_C := $(HOST_CXX) $(shell find bench demo lit test-ir -name '*.[ch]' -o -name '*.cpp')
# Rust that Cargo does not know about.
LOOSE_RUST := $(shell find bench/kernels lit -name '*.rs')
SHELL_SCRIPTS := .ci/run $(wildcard */*.sh)

.PHONY: plugins build package demo bench spellings builds idioms crates test lint unit lit aarch64 julia julia-bench
.NOTPARALLEL:

# isl takes minutes to build for each Cargo profile, so everything uses --release.
plugins: setup-build
	cargo build --release --package polyguard-plugin
	if [ -d '$(LLVM_18)/include/llvm' ]; then cargo build --release --package polyguard-llvm18; fi

build: plugins
	cargo build --release --workspace --exclude polyguard-plugin --exclude polyguard-llvm18 --exclude polyguard-pass

package: setup-package build
	scripts/package.sh $(TARGET)/release/polyguard $(TARGET)

demo: setup-demo plugins
	demo/run.sh $(PLUGIN) $(TARGET)/demo

bench: setup-bench build
	$(TARGET)/release/polyguard-bench --plugin $(PLUGIN) --cache $(TARGET)/bench $(BENCH)

spellings: setup-idioms plugins
	$(PYTHON) bench/spellings.py --output $(TARGET)/spellings $(SPELLINGS)

builds: setup-crates plugins
	$(PYTHON) bench/builds.py --output $(TARGET)/builds

idioms: setup-idioms plugins
	$(PYTHON) lit/support/idiom_table.py --output $(TARGET)/idioms $(IDIOMS)

crates: setup-crates plugins
	$(PYTHON) scripts/crates.py --output $(TARGET)/crates $(CRATES)

test: setup-test lint unit lit aarch64 julia

lint: setup-test plugins $(VENV)/installed
	cargo fmt --all --check
	rustfmt --check --edition 2024 $(LOOSE_RUST)
	clang-format-22 --dry-run --Werror $(FORMATTED_C)
	shellcheck $(SHELL_SCRIPTS)
	$(VENV)/bin/ruff format --check --no-cache
	$(VENV)/bin/ruff check --no-cache
	$(VENV)/bin/mypy --strict --cache-dir $(TARGET)/mypy lit/support bench/*.py scripts/*.py
	clang-tidy-22 --quiet $(HOST_CXX) -- $$(llvm-config-22 --cxxflags) -DPOLYGUARD_DESCRIBE=polyguard_describe_22
	cargo clippy --release --workspace --all-targets -- --deny warnings

unit: setup-test plugins
	cargo test --release --workspace --exclude polyguard-plugin --exclude polyguard-llvm18

lit: setup-test plugins
	lit-22 --succinct --verbose --param plugin=$(PLUGIN) --param output=$(TARGET)/lit \
	  --param llvm18=$(LLVM_18) $(LIT)

aarch64: setup-test plugins
	lit-22 --succinct --verbose --param plugin=$(PLUGIN) --param output=$(TARGET)/lit-aarch64 \
	  --param aarch64=yes lit/traps $(filter-out %/threads.c,$(wildcard lit/exec/*.c))

julia: plugins
	$(JULIA) julia/test/runtests.jl

# These variables would hold OpenBLAS to an older core.
julia-bench: plugins
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(JULIA) julia/bench/run.jl

setup-%:
	@scripts/setup.sh $*

$(VENV)/installed: scripts/requirements.txt | setup-test
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
