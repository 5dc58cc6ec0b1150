# `make test-jvm TEST_JDK=home` runs the agent in real JVMs. See docs/testing.md.

JVM_TEST_SOURCES := tests/jvm/main.c $(call sources_in,$(addprefix tests/jvm/,control harness safety sampling vthread))
JVM_TEST_OBJECTS := $(JVM_TEST_SOURCES:%.c=build/obj/%.o)
JVM_NATIVE_OBJECTS := $(patsubst %.c,build/obj/%.o,$(wildcard tests/jvm/natives/*.c))

# Some tests read profiles as the command does.
build/test-jvm/run: $(JVM_TEST_OBJECTS) $(filter build/obj/input/%,$(CLI_OBJECTS)) $(CLI_SHARED)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(STATIC_LIBS) $$(pkg-config --libs check)

build/obj/tests/jvm/natives/%.o: INCLUDES += $(JDK_INCLUDES)
build/test-jvm/libnatives.so: $(JVM_NATIVE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -o $@ $^ -pthread

# The agent as it is, but with an allocator that fails when a test says so.
JVM_WRAPPED := allocator_malloc allocator_calloc allocator_realloc allocator_free realpath open_memstream \
	asprintf __asprintf_chk
build/test-jvm/libwallprof-oom.so: $(OBJECTS) build/obj/tests/jvm/oom_inject/allocator.o
	@mkdir -p $(@D)
	$(LINK_AGENT) $(JVM_WRAPPED:%=-Wl,--wrap=%)

TEST_JDK_HAS_VIRTUAL_THREADS = $(shell grep -sE '^JAVA_VERSION="(2[1-9]|[3-9][0-9])' $(or $(TEST_JDK),$(JAVA_HOME))/release)

# Which allocations fail in safety/out_of_memory.c.
TEST_OOM_OFFSET ?= $(shell echo $$((0x$$(git rev-parse --short=6 HEAD 2>/dev/null || echo 0) % 128)))

JVM_TEST_PROGRAMS := build/test-jvm/run build/test-jvm/libnatives.so build/test-jvm/libwallprof-oom.so \
	build/libwallprof-fallback.so build/libwallprof-strange.so all workloads workloads-servers

RUN_JVM_TESTS = TEST_JDK=$(abspath $(TEST_JDK)) SERVER_CLASS_PATH=$(SERVER_CLASS_PATH) TEST_OOM_OFFSET=$(TEST_OOM_OFFSET) \
	$(CURDIR)/build/test-jvm/run

# The last two run one kind of test each. The exclusive tests need the machine to themselves.
.PHONY: test-jvm test-jvm-shared test-jvm-exclusive
test-jvm-shared: export TEST_KIND := shared
test-jvm-exclusive: export TEST_KIND := exclusive
test-jvm test-jvm-shared test-jvm-exclusive: $(JVM_TEST_PROGRAMS) $(if $(TEST_JDK_HAS_VIRTUAL_THREADS),workloads-jdk21)
	$(RUN_JVM_TESTS)

# For scripts/test-arm.sh: runs the tests on the agent that is already built in another tree.
.PHONY: run-jvm-tests
run-jvm-tests:
	cd $(TEST_TREE) && $(RUN_JVM_TESTS)

-include $(JVM_TEST_OBJECTS:.o=.d) $(JVM_NATIVE_OBJECTS:.o=.d) build/obj/tests/jvm/oom_inject/allocator.d
