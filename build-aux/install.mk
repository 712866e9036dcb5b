# `make install` and `make uninstall`, with the GNU names for folders.

prefix ?= /usr/local
exec_prefix ?= $(prefix)
bindir ?= $(exec_prefix)/bin
libdir ?= $(exec_prefix)/lib
includedir ?= $(prefix)/include
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
man3ext ?= .3
pkgconfigdir ?= $(libdir)/pkgconfig
systemdunitdir ?= $(prefix)/lib/systemd/system
bashcompletiondir ?= $(datadir)/bash-completion/completions
zshcompletiondir ?= $(datadir)/zsh/site-functions
fishcompletiondir ?= $(datadir)/fish/vendor_completions.d

INSTALL ?= install
INSTALL_PROGRAM ?= $(INSTALL)
INSTALL_DATA ?= $(INSTALL) -m 644

LIBRARY_FILE = libibnetdisc.so.$(ABI_VERSION)
MAN1_PAGES = $(wildcard man/ibnd*.1)
MAN3_PAGES = $(basename $(notdir $(wildcard man/*.3)))
# The page whose NAME section lists a function.
page_of = $(basename $(notdir $(shell grep -lE '^\.Nm $1( ,)?$$' man/*.3)))

.PHONY: install install-lib install-ibnd uninstall
install: install-lib install-ibnd

install-lib: lib static
	$(INSTALL_PROGRAM) -D $(BUILD)/$(SONAME) "$(DESTDIR)$(libdir)/$(LIBRARY_FILE)"
	ln -sf $(LIBRARY_FILE) "$(DESTDIR)$(libdir)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(libdir)/libibnetdisc.so"
	$(INSTALL_DATA) $(BUILD)/libibnetdisc.a "$(DESTDIR)$(libdir)"
	$(INSTALL_DATA) -D -t "$(DESTDIR)$(includedir)/infiniband" $(HEADERS)
	sed -e 's|@prefix@|$(prefix)|; s|@libdir@|$(libdir)|; s|@includedir@|$(includedir)|' \
		-e 's|@version@|$(ABI_VERSION)|; s|@system_libs@|$(SYSTEM_LIBS)|' \
		-e "s|@nodedesc_size@|$$(cat $(BUILD)/nodedesc-size)|" pkgconfig/libibnetdisc.pc.in | \
		$(INSTALL_DATA) -D /dev/stdin "$(DESTDIR)$(pkgconfigdir)/libibnetdisc.pc"
	for page in $(MAN3_PAGES); do \
		$(INSTALL_DATA) -D man/$$page.3 "$(DESTDIR)$(mandir)/man3/$$page$(man3ext)" || exit; \
	done
	@$(foreach name,$(filter-out $(MAN3_PAGES),$(EXPORTS)), \
		ln -sf $(call page_of,$(name))$(man3ext) "$(DESTDIR)$(mandir)/man3/$(name)$(man3ext)" &&) true

install-ibnd: ibnd
	$(INSTALL_PROGRAM) -D $(BUILD)/ibnd "$(DESTDIR)$(bindir)/ibnd"
	$(INSTALL_DATA) -D -t "$(DESTDIR)$(mandir)/man1" $(MAN1_PAGES)
	$(INSTALL_DATA) -D -t "$(DESTDIR)$(datadir)/ibnd" monitoring/ibnd.rules.yml
	sed 's|@bindir@|$(bindir)|' monitoring/ibnd-watch.service.in | \
		$(INSTALL_DATA) -D /dev/stdin "$(DESTDIR)$(systemdunitdir)/ibnd-watch.service"
	$(INSTALL_DATA) -D $(BUILD)/completions/bash "$(DESTDIR)$(bashcompletiondir)/ibnd"
	$(INSTALL_DATA) -D $(BUILD)/completions/zsh "$(DESTDIR)$(zshcompletiondir)/_ibnd"
	$(INSTALL_DATA) -D $(BUILD)/completions/fish "$(DESTDIR)$(fishcompletiondir)/ibnd.fish"

uninstall:
	rm -f $(addprefix "$(DESTDIR)$(libdir)"/,$(LIBRARY_FILE) $(SONAME) libibnetdisc.so libibnetdisc.a)
	rm -f $(addprefix "$(DESTDIR)$(includedir)"/infiniband/,$(notdir $(HEADERS)))
	rm -f "$(DESTDIR)$(pkgconfigdir)/libibnetdisc.pc"
	rm -f $(patsubst %,"$(DESTDIR)$(mandir)"/man3/%$(man3ext),$(sort $(MAN3_PAGES) $(EXPORTS)))
	rm -f $(addprefix "$(DESTDIR)$(mandir)"/man1/,$(notdir $(MAN1_PAGES)))
	rm -f "$(DESTDIR)$(datadir)/ibnd/ibnd.rules.yml" "$(DESTDIR)$(systemdunitdir)/ibnd-watch.service"
	rm -f "$(DESTDIR)$(bindir)/ibnd" "$(DESTDIR)$(bashcompletiondir)/ibnd" \
		"$(DESTDIR)$(zshcompletiondir)/_ibnd" "$(DESTDIR)$(fishcompletiondir)/ibnd.fish"
