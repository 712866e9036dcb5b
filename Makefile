CARGO ?= cargo
CARGO_TARGET_DIR ?= target
BUILD ?= build
export CARGO_TARGET_DIR NODEDESC_SIZE

.PHONY: lib generate
lib:
	$(CARGO) rustc --release --lib --no-default-features --features capi --crate-type staticlib
	mkdir -p $(BUILD)/include/infiniband
	cp include/infiniband/*.h $(BUILD)/include/infiniband/
	sed -i "s/^\(#define IBND_NODEDESC_SIZE\) .*/\1 $$(build-aux/nodedesc-size)/" $(BUILD)/include/infiniband/ibnetdisc.h
	$(CC) -shared $(LDFLAGS) -o $(BUILD)/libibnetdisc.so.5 -Wl,-soname,libibnetdisc.so.5 \
		-Wl,--version-script=build-aux/libibnetdisc.map -Wl,--gc-sections -Wl,-z,defs -Wl,-z,relro,-z,now -Wl,--as-needed \
		-Wl,--whole-archive $(CARGO_TARGET_DIR)/release/libibnetdisc.a -Wl,--no-whole-archive -libumad -libmad -lpthread -ldl
	ln -sf libibnetdisc.so.5 $(BUILD)/libibnetdisc.so

.PHONY: sim-preload
sim-preload:
	$(CARGO) build --release --package ibnetdisc-sim-preload
	mkdir -p $(BUILD)
	cp -u $(CARGO_TARGET_DIR)/release/libsimumad.so $(BUILD)/
