# `make test-unit` runs the suites that need no JVM three ways: plain, under ASan and UBSan, and under TSan.
# `make test-unit-asan` runs one way, and CK_RUN_SUITE=name one suite.

# tests/unit/agent/ runs the sampler, whole recordings and the control code on a fake JVM.
UNIT_AGENT_FOLDERS := $(addprefix agent/,sample request platform vthread hang engine recording control launch)
UNIT_SOURCES := $(call sources_in,tests/unit input $(SHARED_FOLDERS) $(UNIT_AGENT_FOLDERS)) $(GENERATED) agent/entry.c \
	jvmti/bytecode/decode.c jvmti/os/cgroup.c jvmti/request/endpoint.c jvmti/request/label_text.c \
	$(filter-out %/safe_read.sig.c %/top_frame.sig.c,$(filter jvmti/arch/%,$(SOURCES)))
UNIT_WAYS := plain asan tsan

# These tests start no thread, so TSan has nothing to find in them, and it would take minutes.
UNIT_LEFT_OUT_tsan := $(foreach folder,analysis input options output profile,tests/unit/$(folder)/%) \
	$(foreach test,thread_tiers waking_threads cost,tests/unit/agent/$(test)_test.c)

# With less optimisation and debug data, these two compile in half the time.
UNIT_FLAGS_asan := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_FLAGS_tsan := -O1 -g1 -fsanitize=thread

# GCC's sanitizers cannot start on kernels that randomise addresses widely. A container may forbid setarch.
UNIT_FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
UNIT_RUN_asan = $(UNIT_FIXED_ADDRESSES)
UNIT_RUN_tsan = TSAN_OPTIONS="halt_on_error=1 $$TSAN_OPTIONS" $(UNIT_FIXED_ADDRESSES)

# tests/unit/support/oom_inject.c and failing_disk.c stand between our code and these.
UNIT_WRAPPED += malloc calloc realloc free strdup strndup open_memstream asprintf __asprintf_chk \
	open read pread write close rename

# For retain_test.c.
UNIT_WRAPPED += fstatvfs

# For fake_clock.c.
UNIT_WRAPPED += clock_gettime nanosleep thread_start thread_spin pthread_join timer_thread_start timer_thread_free

define UNIT_WAY
build/$(1)/%.o: %.c | $$(GENERATED)
	@mkdir -p $$(@D)
	$$(COMPILE) $$(UNIT_FLAGS_$(1)) -c -o $$@ $$<

build/$(1)/output/html/html.o: build/gen/page.html

build/$(1)/unit-tests: $$(patsubst %.c,build/$(1)/%.o,$$(filter-out $$(UNIT_LEFT_OUT_$(1)),$$(UNIT_SOURCES)))
	$$(CC) $$(UNIT_FLAGS_$(1)) $$(LDFLAGS) -o $$@ $$^ $$(UNIT_WRAPPED:%=-Wl,--wrap=%) $$(STATIC_LIBS) \
		$$(shell pkg-config --libs check) -pthread -ldl

test-unit-$(1): build/$(1)/unit-tests
	$$(UNIT_RUN_$(1)) $$<

-include $$(UNIT_SOURCES:%.c=build/$(1)/%.d)
endef
$(foreach way,$(UNIT_WAYS),$(eval $(call UNIT_WAY,$(way))))

.PHONY: test-unit $(UNIT_WAYS:%=test-unit-%)
test-unit: $(UNIT_WAYS:%=test-unit-%)

# The tests of the processor's own code alone, which scripts/test-arm.sh runs under qemu.
build/plain/processor-tests: $(patsubst %.c,build/plain/%.o,$(filter jvmti/arch/% tests/unit/jvmti/$(PROCESSOR)/% \
		tests/unit/support/main.c,$(UNIT_SOURCES)))
	$(CC) $(LDFLAGS) -o $@ $^ -lcheck_pic -lsubunit -lm -lrt -pthread
