# `make` builds build/libwallprof.so and build/wallprof. It installs nothing; scripts/setup.sh does.

JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
CFLAGS ?= -O2 -g -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
STRICT := -std=c11 -Wall -Wextra -Wconversion -Werror
INCLUDES := -D_GNU_SOURCE -I. -isystem build/gen
JDK_INCLUDES := -isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux
COMPILE = $(CC) $(STRICT) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP
STATIC_LIBS := -Wl,-Bstatic -lpcre2-8 -lprotobuf-c -lz -lxxhash -lsupc++ -Wl,-Bdynamic

# The processor that CC compiles for, and the tools that go with CC.
PROCESSOR := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
tool = $(shell $(CC) -print-prog-name=$(1))
STRIP = $(call tool,strip)
ifeq ($(PROCESSOR),aarch64)
STRICT += -fsigned-char
endif

# The C files in some folders and all their sub-folders, but for those of the other processor. In the tree of
# `make dist`, the folders are links.
sources_in = $(sort $(shell find -H $(1) -name '*.c' -not -path '*/$(if $(filter aarch64,$(PROCESSOR)),x86_64,aarch64)/*'))

# What the agent and the command share.
SHARED_FOLDERS := base filter profile analysis output options
SOURCES := $(call sources_in,agent jvmti compat $(SHARED_FOLDERS))
GENERATED := build/gen/profile.pb-c.c
OBJECTS := $(SOURCES:%.c=build/obj/%.o) $(GENERATED:%.c=build/obj/%.o)
SIGNAL_OBJECTS := $(filter %.sig.o,$(OBJECTS))

# agent/libc_wrappers.c and compat/agent_startup.c stand in for these.
AGENT_WRAPPED := malloc calloc realloc free strdup strndup qsort qsort_r pthread_atfork

# No -z nodelete (agent/launch/copies.c keeps the library loaded): an old glibc would keep one that it failed to link,
# and the next attach would run it.
# -z now: no symbol is looked up inside a signal handler.
# The soname is how a copy at another path finds the agent that is already loaded.
LINK_AGENT = $(CC) -shared $(LDFLAGS) -o $@ $(filter %.o,$^) $(STATIC_LIBS) -pthread -ldl \
	$(AGENT_WRAPPED:%=-Wl,--wrap=%) \
	-Wl,-soname,libwallprof.so,--version-script=agent/exports.map,--gc-sections \
	-Wl,-z,now,-z,defs,-z,noexecstack

.PHONY: all java-home clean
.DELETE_ON_ERROR:
all: build/libwallprof.so build/wallprof

build/libwallprof.so: $(OBJECTS) agent/exports.map build/signal-safe.checked
	$(LINK_AGENT)

# Code that runs in a signal handler may call only what scripts/signal-safe.txt lists.
build/signal-safe.checked: $(SIGNAL_OBJECTS) scripts/signal-safe.txt scripts/check-signal-safe.sh
	LD=$(call tool,ld) NM=$(call tool,nm) scripts/check-signal-safe.sh scripts/signal-safe.txt $(SIGNAL_OBJECTS)
	@touch $@

build/obj/jvmti/%.o: INCLUDES += $(JDK_INCLUDES)
build/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden -c -o $@ $<

build/gen/%.pb-c.c build/gen/%.pb-c.h: output/pprof/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=output/pprof --c_out=$(@D) $<

# output/html/html.c embeds the flame graph's page. The folder is listed so that removing a file counts too.
build/obj/output/html/html.o: build/gen/page.html
build/gen/page.html: output/html/page $(wildcard output/html/page/* output/html/page/*/*)
	@mkdir -p $(@D)
	output/html/page/assemble.sh >$@

.SECONDARY: $(GENERATED)

java-home:
	@echo $(JAVA_HOME)

clean:
	rm -rf build

include cli/build.mk $(wildcard packaging/build.mk tests/*/build.mk java-test/build.mk)
-include $(OBJECTS:.o=.d)

# All that scripts/test.sh runs. The Java compiler comes first, since nothing can split its work.
.PHONY: test-programs
test-programs: workloads $(JVM_TEST_PROGRAMS) $(CLI_TEST_PROGRAMS) build/asan/unit-tests \
	build/test-walker/libprobe.so build/test-page/make-page

# The tests of scripts/test.sh that can share the machine. .ci/run has the rest.
.PHONY: test-quick test-quick-jvm test-quick-walker
test-quick: test-quick-jvm test-unit-asan test-cli test-quick-walker
test-quick-jvm:
	$(MAKE) test-jvm-shared TESTS="-hazards -memory"
test-quick-walker:
	$(MAKE) test-walker TESTS="g1 interpreter"
