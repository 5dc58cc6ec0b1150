# `make install [PREFIX=...] [DESTDIR=...]`, `make dist` (a tarball for glibc 2.17 and later, and musl) and `make deb`.
# The last two cross-build with ARCH=aarch64.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*WALLPROF_VERSION "\(.*\)"/\1/p' base/version.h)
MAINTAINER ?= $(shell git config user.name) <$(shell git config user.email)>
ARCH := $(PROCESSOR)
MANUAL := build/wallprof.1
EXAMPLE := java-test/examples/Shop.java java-test/support/Threads.java
INSTALL_ROOT = $(DESTDIR)$(PREFIX)

.PHONY: install uninstall dist deb
install: build/wallprof build/libwallprof.so $(MANUAL)
	install -D -m 755 -s --strip-program=$(STRIP) build/wallprof "$(INSTALL_ROOT)/bin/wallprof"
	install -D -m 644 build/agent-image.so "$(INSTALL_ROOT)/lib/wallprof/libwallprof.so"
	install -D -m 644 $(MANUAL) "$(INSTALL_ROOT)/share/man/man1/wallprof.1"
	install -D -m 644 packaging/completion.bash "$(INSTALL_ROOT)/share/bash-completion/completions/wallprof"
	install -D -m 644 -t "$(INSTALL_ROOT)/share/doc/wallprof" README.md CHANGELOG.md CONTRIBUTING.md $(wildcard LICENSE*)
	install -D -m 644 -t "$(INSTALL_ROOT)/share/doc/wallprof/docs" $(wildcard docs/*.*)
	for file in $(EXAMPLE); do install -D -m 644 $$file "$(INSTALL_ROOT)/share/doc/wallprof/$$file" || exit; done
	CC="$(CC)" MUSL="$(MUSL)" packaging/licences.sh "$(INSTALL_ROOT)/share/doc/wallprof/licences"

uninstall:
	cd "$(INSTALL_ROOT)" && rm -rf bin/wallprof lib/wallprof share/man/man1/wallprof.1 \
		share/bash-completion/completions/wallprof share/doc/wallprof

build/wallprof.1: packaging/wallprof.1.in packaging/manual.awk build/wallprof
	for command in record top dump report diff; do build/wallprof $$command --help; done | \
		awk -v version=$(VERSION) -f packaging/manual.awk - $< >$@

# A command for another processor cannot run here, so the manual is made with this machine's.
CROSS_MANUAL = $(if $(filter $(PROCESSOR),$(ARCH)),,build/wallprof.1)

dist: $(CROSS_MANUAL)
	+CC="$(CC)" packaging/dist.sh $(VERSION) $(ARCH) $(CROSS_MANUAL:%=MANUAL=$(CURDIR)/%)

deb: $(CROSS_MANUAL)
	+CC="$(CC)" packaging/deb.sh $(VERSION) "$(MAINTAINER)" $(ARCH) $(CROSS_MANUAL:%=MANUAL=$(CURDIR)/%)
