# `make fuzzers` builds a libFuzzer program for each tests/fuzz/*_fuzz.c. scripts/fuzz.sh runs them.
# `make test-fuzz-seeds` runs each target on its seeds only, and needs no clang.

FUZZ_CC ?= clang
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FUZZ_TARGETS := $(patsubst tests/fuzz/%_fuzz.c,build/fuzz/%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SOURCES := $(filter-out cli/main.c cli/attach/agent_image.c,$(CLI_SOURCES)) $(GENERATED) \
	$(call sources_in,$(SHARED_FOLDERS)) \
	jvmti/os/elf_symbols.c jvmti/os/eh_frame.sig.c $(addprefix tests/fuzz/,fuzz.c image.c profiles.c)
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=build/fuzz/obj/%.o)

# Tracing comparisons helps to get through a parser, and only slows what comes after it.
FUZZ_COVERAGE := -fsanitize=fuzzer-no-link
build/fuzz/obj/output/%.o build/fuzz/obj/profile/%.o build/fuzz/obj/analysis/%.o: \
	 FUZZ_COVERAGE += -fno-sanitize-coverage=trace-cmp

# The warnings are the real build's business; clang's differ from GCC's.
build/fuzz/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(FUZZ_CC) -std=c11 $(INCLUDES) $(FUZZ_FLAGS) $(FUZZ_COVERAGE) -MMD -MP -c -o $@ $<

build/fuzz/obj/output/html/html.o: build/gen/page.html

build/fuzz/product.a: $(FUZZ_OBJECTS) build/obj/cli/attach/agent_image.o
	rm -f $@ && $(AR) qcs $@ $^

$(FUZZ_TARGETS): build/fuzz/%: build/fuzz/obj/tests/fuzz/%_fuzz.o build/fuzz/product.a
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ -levent_extra -levent_core $(STATIC_LIBS)

FUZZ_SEED_SOURCES := tests/fuzz/seed_profiles.c $(addprefix tests/unit/support/,main.c fixtures.c recordings.c)
build/fuzz/seed-profiles: $(FUZZ_SEED_SOURCES:%.c=build/obj/%.o) $(CLI_SHARED) $(filter build/obj/input/%,$(CLI_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(STATIC_LIBS) $(shell pkg-config --libs check) -pthread

# These use the objects of the unit tests' ASan build; see tests/unit/build.mk.
FUZZ_REPLAYS := $(FUZZ_TARGETS:build/fuzz/%=build/asan/replay/%)
build/asan/replay/product.a: $(FUZZ_SOURCES:%.c=build/asan/%.o) build/obj/cli/attach/agent_image.o
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcsT $@ $^

$(FUZZ_REPLAYS): build/asan/replay/%: build/asan/tests/fuzz/%_fuzz.o build/asan/tests/fuzz/replay.o \
		build/asan/replay/product.a
	$(CC) $(UNIT_FLAGS_asan) $(LDFLAGS) -o $@ $^ -levent_extra -levent_core $(STATIC_LIBS) -pthread

test-fuzz-seeds: $(FUZZ_REPLAYS) build/fuzz/seed-profiles
	$(UNIT_RUN_asan) tests/fuzz/replay.sh $(FUZZ_REPLAYS)

.PHONY: fuzzers test-fuzz-seeds
fuzzers: $(FUZZ_TARGETS) build/fuzz/seed-profiles

-include $(FUZZ_OBJECTS:.o=.d) $(FUZZ_TARGETS:build/fuzz/%=build/fuzz/obj/tests/fuzz/%_fuzz.d)
-include $(FUZZ_SEED_SOURCES:%.c=build/obj/%.d)
-include $(FUZZ_SOURCES:%.c=build/asan/%.d) $(wildcard build/asan/tests/fuzz/*.d)
