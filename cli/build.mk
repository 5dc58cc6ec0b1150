# build/wallprof, the command, which carries the agent inside it.

CLI_SOURCES := $(call sources_in,cli input)
CLI_OBJECTS := $(CLI_SOURCES:%.c=build/obj/%.o)
CLI_SHARED := $(filter $(addprefix build/obj/,$(SHARED_FOLDERS:=/%) build/gen/%),$(OBJECTS))
# cli/serve/old_glibc.c has the two that are wrapped.
CLI_LIBS := -Wl,-Bstatic -levent_extra -levent_core -Wl,-Bdynamic,--wrap=arc4random,--wrap=arc4random_buf

# With MUSL, a folder that holds musl's libc.a, the command is static, and runs whatever libc the system has.
ifdef MUSL
CLI_LDFLAGS = -static-pie -B$(MUSL) -L$(MUSL) -Larchives
CLI_LIBC = -Wl,-Bstatic
build/wallprof: build/obj/compat/glibc_functions.o
else
CLI_LDFLAGS = $(LDFLAGS)
endif

build/wallprof: $(CLI_OBJECTS) $(CLI_SHARED)
	$(CC) $(CLI_LDFLAGS) -o $@ $^ $(CLI_LIBS) $(STATIC_LIBS) $(CLI_LIBC) -pthread -Wl,--gc-sections,-z,now,-z,noexecstack

build/obj/cli/attach/agent_image.o: build/agent-image.so
build/agent-image.so: build/libwallprof.so
	$(STRIP) --strip-debug -o $@ $<

-include $(CLI_OBJECTS:.o=.d)
