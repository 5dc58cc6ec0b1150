# `make soak-programs` builds what scripts/soak.sh runs. See docs/reliability.md.

SOAK_OBJECTS := $(patsubst %.c,build/obj/%.o,$(wildcard tests/soak/*.c tests/jvm/harness/*.c))

build/soak/run: $(SOAK_OBJECTS) $(filter build/obj/input/%,$(CLI_OBJECTS)) $(CLI_SHARED)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(STATIC_LIBS) $$(pkg-config --libs check)

build/obj/tests/soak/embed/%.o: INCLUDES += $(JDK_INCLUDES)
build/soak/embed: build/obj/tests/soak/embed/embed.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ -pthread -ldl

.PHONY: soak-programs
soak-programs: all build/soak/run build/soak/embed build/test-jvm/libnatives.so \
		build/test-jvm/libwallprof-oom.so workloads-servers
	@echo $(SERVER_CLASS_PATH) >build/soak/class-path

-include $(SOAK_OBJECTS:.o=.d)
