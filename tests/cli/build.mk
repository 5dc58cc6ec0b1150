# `make test-cli TEST_JDK=home` runs the command against real JVMs. See docs/testing.md.

CLI_TEST_OBJECTS := $(patsubst %.c,build/obj/%.o,$(wildcard tests/cli/*.c tests/jvm/harness/*.c))

build/test-cli/run: $(CLI_TEST_OBJECTS) $(CLI_SHARED)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^ $(STATIC_LIBS) -pthread -lutil $$(pkg-config --libs check)

build/test-cli/libwallprof.so: build/obj/tests/cli/mocks/other_version.o build/obj/base/control_socket.o
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -o $@ $^ -Wl,-soname,libwallprof.so

CLI_TEST_MOCKS := build/test-cli/libwallprof-bad.so build/test-cli/hung-disk.so
build/test-cli/libwallprof-bad.so: build/obj/tests/cli/mocks/bad_profile.o build/obj/base/control_socket.o
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -o $@ $^ -Wl,-soname,libwallprof.so

build/test-cli/hung-disk.so: build/obj/tests/cli/mocks/hung_disk.o
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) -o $@ $^

CLI_TEST_HOSTS := build/test-cli/host build/test-cli/host-with-handler
build/test-cli/host-with-handler: HOST_FLAGS := -DOWN_HANDLER
$(CLI_TEST_HOSTS): tests/cli/mocks/host.c
	@mkdir -p $(@D)
	$(CC) $(JDK_INCLUDES) $(HOST_FLAGS) $(LDFLAGS) -o $@ $< -ldl

# The suites run this build of the command, with ASan and UBSan; tests/unit/build.mk has the rule for its objects.
# GCC's UBSan obeys log_path only if both runtimes are static. Without -no-pie, ASan fails at random on kernels
# that randomise addresses widely.
CLI_ASAN_OBJECTS := $(patsubst build/obj/%,build/asan/%,$(filter-out %/agent_image.o,$(CLI_OBJECTS)) $(CLI_SHARED))
build/asan/wallprof: $(CLI_ASAN_OBJECTS) build/obj/cli/attach/agent_image.o
	$(CC) $(UNIT_FLAGS_asan) -static-libasan -static-libubsan -no-pie $(LDFLAGS) -o $@ $^ $(CLI_LIBS) \
		$(STATIC_LIBS) -pthread

-include $(CLI_ASAN_OBJECTS:.o=.d)

CLI_TEST_PROGRAMS := build/test-cli/run build/test-cli/libwallprof.so $(CLI_TEST_MOCKS) $(CLI_TEST_HOSTS) \
	build/wallprof build/asan/wallprof build/wallprof.1 workloads workloads-servers

.PHONY: test-cli test-packaging
test-cli: $(CLI_TEST_PROGRAMS)
	@mkdir -p build/test-jvm
	TEST_JDK=$(abspath $(TEST_JDK)) SERVER_CLASS_PATH=$(SERVER_CLASS_PATH) build/test-cli/run

test-packaging: all workloads
	tests/cli/packaging.sh $(abspath $(TEST_JDK))

-include $(CLI_TEST_OBJECTS:.o=.d) build/obj/tests/cli/mocks/other_version.d build/obj/tests/cli/mocks/bad_profile.d
