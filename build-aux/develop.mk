# The demo, the tests and the developer's tools.

BUILD_PACKAGES = gcc libc6-dev pkgconf libibumad-dev libibmad-dev
SIMULATOR_PACKAGES = infiniband-diags ibsim-utils libumad2sim0 opensm
# Stock's library and header are here only to be compared with.
TEST_PACKAGES = libibnetdisc-dev g++ valgrind graphviz libxml2-utils libclang-dev abigail-tools mandoc shellcheck git \
	prometheus systemd slurmctld slurm-client libnss-wrapper ibutils time

CLIPPY = $(CARGO) clippy --locked --workspace --all-targets
COMPILE_STRICTLY = -O2 -Wall -Wextra -Werror -I$(BUILD)/include -c -o /dev/null

.PHONY: deps demo sim-preload test test-rust test-generated test-install lint generate bench fuzz

deps:
	@build-aux/install-missing $(BUILD_PACKAGES) $(SIMULATOR_PACKAGES) $(TEST_PACKAGES)

demo: lib ibnd
	@demo/run $(BUILD)

sim-preload: $(BUILD)/libsimumad.so

$(BUILD)/libsimumad.so: $(SOURCES) $(shell find sim -type f)
	$(CARGO) build --locked --release --package ibnetdisc-sim-preload
	install -D $(CARGO_TARGET_DIR)/release/libsimumad.so $@

test: test-rust test-generated test-install

test-rust: lib sim-preload
	$(CARGO) test --locked --workspace --features capi

test-generated:
	build-aux/with-generated diff -u

test-install: all sim-preload
	packaging/checks/install $(BUILD)/libsimumad.so

generate:
	build-aux/with-generated cp

lint: $(HEADERS)
	$(CARGO) fmt --all --check
	$(CLIPPY) --no-default-features -- -D warnings
	$(CLIPPY) --no-default-features --features capi -- -D warnings
	$(CLIPPY) -- -D warnings
	$(CLIPPY) --all-features -- -D warnings
	RUSTDOCFLAGS='-D warnings' $(CARGO) doc --locked --workspace --no-deps --features capi
	git grep -lE '^#!.*/(env )?(ba)?sh$$' | xargs shellcheck --external-sources
	git ls-files '*.c' ':!tests/kernel/adapter' | xargs -rn1 $(CC) $(COMPILE_STRICTLY)
	git ls-files '*.cpp' | xargs -rn1 $(CXX) $(COMPILE_STRICTLY)
	git ls-files man | xargs -r mandoc -Tlint -Wwarning

bench: lib sim-preload
	$(CARGO) bench --locked --bench '*' -- $(BENCH_ARGS)

FUZZ_TARGETS ?= $(notdir $(wildcard fuzz/inputs/*))
FUZZ_SECONDS ?= 600
# What libFuzzer needs to see coverage. Naming a target keeps these flags from the build scripts.
FUZZ_FLAGS = -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
	$(addprefix -Cllvm-args=-sanitizer-coverage-,inline-8bit-counters pc-table trace-compares)

fuzz:
	set -e; for target in $(FUZZ_TARGETS); do \
		mkdir -p $(BUILD)/fuzz/$$target; \
		FUZZ_TARGET=$$target RUSTFLAGS='$(FUZZ_FLAGS)' $(CARGO) run --locked --profile fuzz \
			--target $$(rustc --print host-tuple) --package ibnetdisc-fuzz --features libfuzzer --example fuzz -- \
			-max_total_time=$(FUZZ_SECONDS) -rss_limit_mb=512 -timeout=20 -len_control=20 \
			-artifact_prefix=fuzz/inputs/$$target/ $(BUILD)/fuzz/$$target fuzz/inputs/$$target; \
	done
