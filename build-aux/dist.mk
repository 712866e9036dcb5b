# The source archive, and the checks of all that is made from it.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ARCHIVE = $(BUILD)/ibnetdisc-rs-$(VERSION).tar.gz
ARCHIVE_CHECKS = distcheck-archive distcheck-debian distcheck-rpm

.PHONY: dist distcheck distcheck-deps distcheck-crate $(ARCHIVE_CHECKS)

dist:
	build-aux/make-archive $(ARCHIVE)

distcheck-deps: deps
	@build-aux/install-missing build-essential debhelper lintian rpm

distcheck: $(ARCHIVE_CHECKS) distcheck-crate

$(ARCHIVE_CHECKS): distcheck-%: dist
	packaging/checks/$* $(ARCHIVE)

distcheck-crate:
	packaging/checks/crate
