# `make install [PREFIX=...] [DESTDIR=...]`, `make dist` (a tarball for glibc 2.17 and later) and `make deb`.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*WALLPROF_VERSION "\(.*\)"/\1/p' base/version.h)
MAINTAINER ?= $(shell git config user.name) <$(shell git config user.email)>
INSTALL_ROOT = $(DESTDIR)$(PREFIX)

.PHONY: install uninstall dist deb
install: build/wallprof build/libwallprof.so build/wallprof.1
	install -D -m 755 -s build/wallprof "$(INSTALL_ROOT)/bin/wallprof"
	install -D -m 644 build/agent-image.so "$(INSTALL_ROOT)/lib/wallprof/libwallprof.so"
	install -D -m 644 build/wallprof.1 "$(INSTALL_ROOT)/share/man/man1/wallprof.1"
	install -D -m 644 packaging/completion.bash "$(INSTALL_ROOT)/share/bash-completion/completions/wallprof"
	install -D -m 644 -t "$(INSTALL_ROOT)/share/doc/wallprof" README.md CHANGELOG.md CONTRIBUTING.md $(wildcard LICENSE*)
	install -D -m 644 -t "$(INSTALL_ROOT)/share/doc/wallprof/docs" $(wildcard docs/*.*)
	CC="$(CC)" packaging/licences.sh "$(INSTALL_ROOT)/share/doc/wallprof/licences"

uninstall:
	cd "$(INSTALL_ROOT)" && rm -rf bin/wallprof lib/wallprof share/man/man1/wallprof.1 \
		share/bash-completion/completions/wallprof share/doc/wallprof

build/wallprof.1: packaging/wallprof.1.in packaging/manual.awk build/wallprof
	for command in record dump report diff; do build/wallprof $$command --help; done | \
		awk -v version=$(VERSION) -f packaging/manual.awk - $< >$@

dist:
	+CC="$(CC)" packaging/dist.sh $(VERSION)

deb:
	+packaging/deb.sh $(VERSION) "$(MAINTAINER)"
