# The test through a real kernel in QEMU. docs/kernel-test.md describes it and these variables.

KERNEL ?= 6.12
CASES ?=
UNDER_TEST ?= $(BUILD)

# What Debian's kernel headers need on the host. The kernel and QEMU are only unpacked.
KERNEL_PACKAGES = gcc-12 libelf1 libssl3 xz-utils infiniband-diags libibnetdisc-dev
KERNEL_WORK = $(abspath $(BUILD))/kernel
KERNEL_TREE = $(KERNEL_WORK)/linux-$(KERNEL)
KERNEL_HEADERS = $(KERNEL_TREE)/usr/src/linux-headers-*
KERNEL_MODULE = $(KERNEL_TREE)/adapter/soft_adapter.ko

.PHONY: test-kernel kernel-deps

test-kernel: kernel-deps $(if $(filter $(BUILD),$(UNDER_TEST)),lib $(BUILD)/ibnd) \
		$(KERNEL_WORK)/tools $(KERNEL_MODULE) $(KERNEL_WORK)/kernel_fabric
	tests/kernel/run $(KERNEL_WORK) $(KERNEL_TREE) $(UNDER_TEST) $(CASES)

kernel-deps:
	@build-aux/install-missing $(BUILD_PACKAGES) $(KERNEL_PACKAGES)

$(KERNEL_WORK)/tools:
	tests/kernel/unpack $@ tools

$(KERNEL_TREE):
	tests/kernel/unpack $@ kernel $(KERNEL)

# Debian's own Makefile would look in /usr/src, so the common one is called directly. Our variables are not Kbuild's.
$(KERNEL_MODULE): $(wildcard tests/kernel/adapter/*) | $(KERNEL_TREE)
	mkdir -p $(@D)
	cp $^ $(@D)
	env -i PATH="$$PATH" make -s -C $(KERNEL_HEADERS)-common O=$$(echo $(KERNEL_HEADERS)-amd64) M=$(@D) \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules

$(KERNEL_WORK)/kernel_fabric: $(SOURCES) $(shell find sim -type f)
	$(CARGO) build --locked --release --package ibnetdisc-sim --example kernel_fabric
	install -D $(CARGO_TARGET_DIR)/release/examples/kernel_fabric $@
