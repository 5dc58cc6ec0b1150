# `make test-walker TEST_JDK=home` tests the stack walker on a real JVM. See docs/testing.md.

build/libwallprof-fallback.so: $(filter-out %/jdk_table.o,$(OBJECTS)) build/obj/tests/walker/no_known_jdk.o
	$(LINK_AGENT)

# The agent as it is, on a JVM that seems untested, or to lack something.
STRANGE_WRAPPED := jdk_find vm_structs_open vm_need_field lock_layout_init elf_symbols_read
build/libwallprof-strange.so: $(OBJECTS) build/obj/tests/walker/strange_jvm.o
	$(LINK_AGENT) $(STRANGE_WRAPPED:%=-Wl,--wrap=%)

build/obj/tests/walker/%.o: INCLUDES += $(JDK_INCLUDES)
build/test-walker/libprobe.so: build/obj/tests/walker/probe.o build/obj/tests/walker/steps.o build/obj/tests/walker/exports.o \
		build/obj/tests/walker/$(PROCESSOR)/stepping.o \
		$(filter build/obj/jvmti/% build/obj/base/% build/obj/agent/sample/signal_slot%,$(OBJECTS))
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -o $@ $^ $(STATIC_LIBS) -pthread -ldl -Wl,-z,now,-z,defs,--exclude-libs,ALL

.PHONY: test-walker
test-walker: build/test-walker/libprobe.so workloads
	tests/walker/run.sh $(TEST_JDK)

-include $(wildcard build/obj/tests/walker/*.d build/obj/tests/walker/*/*.d)
