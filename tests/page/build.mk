# `make test-page` uses the page in Chromium, and `make test-page-firefox` its links in Firefox.
# `make bench-page` measures how long it takes to open.

PAGE_MAKER_OBJECTS := build/obj/tests/page/make_page.o \
	$(filter $(addprefix build/obj/,$(SHARED_FOLDERS:=/%) build/gen/%),$(OBJECTS))

build/test-page/make-page: $(PAGE_MAKER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(STATIC_LIBS) -pthread

.PHONY: test-page test-page-firefox bench-page
test-page: build/test-page/make-page build/wallprof
	node tests/page/run.js

test-page-firefox: build/test-page/make-page
	node tests/page/firefox.js

bench-page: build/test-page/make-page
	node tests/page/bench.js

-include build/obj/tests/page/make_page.d
