# Builds the library and ibnd into $(BUILD). docs/packaging.md lists the targets and variables.

CARGO ?= cargo
CARGO_HOME ?= $(HOME)/.cargo
CARGO_TARGET_DIR ?= target
OBJCOPY ?= objcopy
BUILD ?= build
export CC

SONAME = libibnetdisc.so.5
# rdma-core 65 gives this interface the version 5.1.65.0. The last part counts our additions.
ABI_VERSION = 5.1.65.1
VERSION_SCRIPT = build-aux/libibnetdisc.map
EXPORTS := $(shell grep -o 'ibnd_[a-z_]*' $(VERSION_SCRIPT))
SYSTEM_LIBS = -lpthread -ldl

HEADERS = $(addprefix $(BUILD)/,$(wildcard include/infiniband/*.h))
COMPLETIONS = $(addprefix $(BUILD)/completions/,bash zsh fish)
# Make decides when to run cargo, so that `sudo make install` works where root has none.
SOURCES := Makefile Cargo.toml Cargo.lock build.rs $(shell find src -type f)
CHOICES = $(BUILD)/nodedesc-size $(BUILD)/flags

# Keeps this machine's folders out of the binaries.
REMAPPING = '--remap-path-prefix=$(CARGO_HOME)=cargo', '--remap-path-prefix=$(CURDIR)=.'
# RUSTFLAGS would hide that, so it joins the list. MAKEFLAGS names a job server that cargo cannot reach.
RUSTC_DIST = env -u RUSTFLAGS -u MAKEFLAGS -u MFLAGS NODEDESC_SIZE=$$(cat $(BUILD)/nodedesc-size) \
	$(CARGO) rustc --locked --profile dist \
	--config "build.rustflags = [$(REMAPPING) $(foreach flag,$(RUSTFLAGS),, '$(flag)')]"
DIST_OUTPUT = $(CARGO_TARGET_DIR)/$(CARGO_BUILD_TARGET)/dist

# Cargo is parallel by itself, and `make deps demo` must go in order.
.NOTPARALLEL:
.DELETE_ON_ERROR:
.PHONY: all lib static ibnd clean FORCE

all: lib static ibnd
lib: $(BUILD)/$(SONAME) $(BUILD)/libibnetdisc.so $(HEADERS)
static: $(BUILD)/libibnetdisc.a
ibnd: $(BUILD)/ibnd $(COMPLETIONS)

# Writes the output of a command to the target, whose date changes only if its text does.
record = mkdir -p $(@D) && text=$$($1) && { echo "$$text" | cmp -s - $@ || echo "$$text" >$@; }

$(BUILD)/nodedesc-size: FORCE
	@$(call record,build-aux/nodedesc-size)

$(BUILD)/flags: FORCE
	@$(call record,echo "$$CARGO_BUILD_TARGET:$$CC:$$CFLAGS:$$LDFLAGS:$$RUSTFLAGS")

# Both libraries come from this object: all that the exports reach, with every other symbol local.
# Dissolving the section groups lets a program link it beside another Rust library.
$(BUILD)/ibnetdisc.o: $(SOURCES) $(CHOICES) $(VERSION_SCRIPT)
	$(RUSTC_DIST) --lib --crate-type staticlib --no-default-features --features capi
	@printf 'EXTERN(%s)\n' $(EXPORTS) >$(BUILD)/exports.ld
	$(CC) $(CFLAGS) -r -nostdlib -Wl,--gc-sections,--force-group-allocation,--build-id=none \
		-o $@ $(BUILD)/exports.ld $(DIST_OUTPUT)/libibnetdisc.a
	$(OBJCOPY) --wildcard --keep-global-symbol='ibnd_*' --remove-section='.llvm*' $@

# rustc's own shared libraries cannot carry symbol versions. The library stays loaded (nodelete), since Rust's
# standard library leaves a destructor with each thread that saved a fabric, and would leak on every dlclose.
$(BUILD)/$(SONAME): $(BUILD)/ibnetdisc.o
	$(CC) $(CFLAGS) -shared -Wl,-soname,$(SONAME),--version-script=$(VERSION_SCRIPT) \
		-Wl,--gc-sections,--as-needed,-z,defs,-z,relro,-z,now,-z,noexecstack,-z,nodelete $(LDFLAGS) \
		-o $@ $< -libumad -libmad $(SYSTEM_LIBS)

$(BUILD)/libibnetdisc.so: | $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/libibnetdisc.a: $(BUILD)/ibnetdisc.o
	$(AR) rcsD $@ $<

$(BUILD)/include/%.h: include/%.h $(BUILD)/nodedesc-size
	@mkdir -p $(@D)
	sed "s/^\(#define IBND_NODEDESC_SIZE\) .*/\1 $$(cat $(BUILD)/nodedesc-size)/" $< >$@

$(BUILD)/ibnd: $(SOURCES) $(CHOICES)
	$(RUSTC_DIST) --bin ibnd -- -C linker=build-aux/cc $(addprefix -Clink-arg=,$(CFLAGS) $(LDFLAGS))
	install $(DIST_OUTPUT)/ibnd $@

$(BUILD)/completions/%: $(BUILD)/ibnd
	@mkdir -p $(@D)
	$< completions $* >$@

clean:
	rm -rf $(BUILD) target

include build-aux/install.mk build-aux/dist.mk build-aux/develop.mk build-aux/kernel.mk
