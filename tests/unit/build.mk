# `make test-unit` runs the suites that need no JVM three ways: plain, under ASan and UBSan, and under TSan.
# `make test-unit-asan` runs one way, and CK_RUN_SUITE=name one suite.

UNIT_AGENT_SOURCES += $(wildcard agent/option*.c agent/recording_*.c) agent/budget.c agent/freeze.c jvmti/instruction_x86_64.sig.c jvmti/restart_x86_64.sig.c
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c tests/sampler/*.c tests/page/*_test.c base/*.c filter/*.c input/*.c output/*.c) \
	$(UNIT_AGENT_SOURCES) $(GENERATED))
UNIT_WAYS := plain asan tsan

UNIT_FLAGS_asan := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_FLAGS_tsan := -fsanitize=thread

# GCC's sanitizers cannot start on kernels that randomise addresses widely. A container may forbid setarch.
UNIT_FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
UNIT_RUN_asan = $(UNIT_FIXED_ADDRESSES)
UNIT_RUN_tsan = TSAN_OPTIONS="halt_on_error=1 $$TSAN_OPTIONS" $(UNIT_FIXED_ADDRESSES)

# tests/unit/scarce_memory.c and failing_disk.c stand between our code and these.
UNIT_WRAPPED += malloc calloc realloc free strdup strndup open_memstream asprintf __asprintf_chk \
	open read pread write close rename

define UNIT_WAY
build/$(1)/%.o: %.c | $$(GENERATED)
	@mkdir -p $$(@D)
	$$(COMPILE) $$(UNIT_FLAGS_$(1)) -c -o $$@ $$<

build/$(1)/output/html.o: build/gen/page.html

build/$(1)/unit-tests: $$(UNIT_SOURCES:%.c=build/$(1)/%.o)
	$$(CC) $$(UNIT_FLAGS_$(1)) $$(LDFLAGS) -o $$@ $$^ $$(UNIT_WRAPPED:%=-Wl,--wrap=%) $$(STATIC_LIBS) \
		$$(shell pkg-config --libs check) -pthread -ldl

test-unit-$(1): build/$(1)/unit-tests
	$$(UNIT_RUN_$(1)) $$<

-include $$(UNIT_SOURCES:%.c=build/$(1)/%.d)
endef
$(foreach way,$(UNIT_WAYS),$(eval $(call UNIT_WAY,$(way))))

.PHONY: test-unit $(UNIT_WAYS:%=test-unit-%)
test-unit: $(UNIT_WAYS:%=test-unit-%)
