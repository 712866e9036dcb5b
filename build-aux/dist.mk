# The source archive.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ARCHIVE = $(BUILD)/ibnetdisc-rs-$(VERSION).tar.gz

.PHONY: dist

dist:
	build-aux/make-archive $(ARCHIVE)
