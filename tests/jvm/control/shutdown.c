/* However and whenever a busy JVM ends, its exit code is the application's and the profile is whole. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/jvm/suites.h"

enum { ROUNDS = 5, LATEST_END_MS = 150 };

/* Returns at a random moment. In odd rounds, the recording's duration runs out at about the same time. */
static struct jvm *launch_busy(int round)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park parked 1");
    jvm_call(jvm, "Pools.spin busy 1");
    jvm_call(jvm, "Churn.start");

    int64_t end_ms = 10 + monotonic_ns() / NS_PER_US % LATEST_END_MS;
    attach(jvm, "interval=1ms,file=a.collapsed,file=a.pb.gz%s",
           round % 2 == 1 ? text_of(",duration=%" PRId64 "ms", end_ms) : "");
    let_time_pass(end_ms * NS_PER_MS);
    return jvm;
}

static void expect_whole_files(void)
{
    struct folded *profile = folded_read("a.collapsed", 1);
    ck_assert_int_ge(ticks_of(profile, "parked-*", NULL), 8);
    ck_assert_int_eq(
        number_after(run("go tool pprof -top -sample_index=samples a.pb.gz"), "Total samples = "),
        ticks_of(profile, NULL, NULL));
    ck_assert_str_eq(run("ls -A"), "a.collapsed\na.pb.gz\nreply\nstderr\ntranscript\n");
    expect_not_in(jvm_stderr(), "error");
}

START_TEST(system_exit)
{
    struct jvm *jvm = launch_busy(_i);
    jvm_call(jvm, "Console.exit 7");
    jvm_expect_exit(jvm, 7);
    expect_whole_files();
}
END_TEST

START_TEST(sigterm)
{
    struct jvm *jvm = launch_busy(_i);
    jvm_signal(jvm, SIGTERM);
    jvm_expect_exit(jvm, 128 + SIGTERM);
    expect_whole_files();
}
END_TEST

START_TEST(end_of_main)
{
    jvm_finish(launch_busy(_i));
    expect_whole_files();
}
END_TEST

/* The JVM logs the heap just after it has stopped the collector, which the application may still need. */
START_TEST(the_profile_is_written_while_the_collector_runs)
{
    struct jvm *jvm = jvm_launch(
        (struct launch){.agent = "file=a.collapsed", .flags = "-XX:+UseShenandoahGC -Xlog:gc*:stderr"});
    if (_i == 0) {
        jvm_finish(jvm);
    } else {
        jvm_signal(jvm, SIGTERM);
        jvm_expect_exit(jvm, 128 + SIGTERM);
    }
    const char *written = strstr(jvm_stderr(), "wrote a.collapsed");
    ck_assert_ptr_nonnull(written);
    expect_in(written, "] Heap\n");
    expect_not_in(written + 1, "wrote a.collapsed");
}
END_TEST

START_TEST(a_halt_writes_the_profile_too)
{
    struct jvm *jvm = launch_busy(0);
    jvm_call(jvm, "Console.halt 7");
    jvm_expect_exit(jvm, 7);
    expect_whole_files();
}
END_TEST

/* On a busy machine the attach may be over first. */
START_TEST(a_halt_in_the_first_attach)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Nuisances.haltInFirstAttach");
    run("sh -c \"jattach %d load '%s' true file=a.collapsed || true\"", jvm->child.pid, test_env.library);
    run("touch missed");
    jvm_expect_exit(jvm, 7);
}
END_TEST

START_TEST(an_exit_in_native_code)
{
    struct jvm *jvm = launch_busy(0);
    ck_assert_int_eq(jvm_number(jvm, "Natives.forkAndExit 5"), 5);
    ck_assert(!file_exists("a.collapsed"));
    expect_in(attach(jvm, "status"), "state: recording");
    jvm_call(jvm, "Endings.exitNatively 7");
    jvm_expect_exit(jvm, 7);
    expect_whole_files();
}
END_TEST

/* The JVM prints its last words on stdout. During the sleep after a crash, the agent's next poll gets stuck
 * behind a safepoint that never completes. */
START_TEST(an_out_of_memory_error_that_ends_the_jvm)
{
    bool crashes = _i == 1;
    struct jvm *jvm = jvm_launch((struct launch){
        .wrapper = "prlimit --core=0",
        .flags = text_of("-Xmx16m -XX:+UseSerialGC -XX:+%sOnOutOfMemoryError '-XX:OnError=sleep 0.3'",
                         crashes ? "Crash" : "Exit")});
    jvm_call(jvm, "Pools.park parked 1");
    attach(jvm, "filter=^parked-,interval=1ms,file=a.collapsed");
    struct moment start = jvm->last;
    jvm_call(jvm, "Endings.runOutOfMemoryAmidCollections");
    char *last_words = NULL;
    ck_assert_int_eq(child_wait(&jvm->child, &last_words), crashes ? 128 + SIGABRT : 3);
    struct moment end = {jvm->last.before_ns, monotonic_ns()};
    expect_in(last_words, "due to java.lang.OutOfMemoryError");
    expect_time(folded_read("a.collapsed", 1), "parked-*", 1, time_between(start, end));
}
END_TEST

START_TEST(an_out_of_memory_error_that_is_caught)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "file=a.collapsed", .flags = "-Xmx16m"});
    ck_assert_str_eq(jvm_call(jvm, "Endings.catchOutOfMemoryError"), "caught");
    expect_in(attach(jvm, "status"), "state: recording");
    jvm_finish(jvm);
}
END_TEST

Suite *shutdown_suite(void)
{
    Suite *suite = suite_create("shutdown");
    add_loop_test(suite, system_exit, ROUNDS * test_env.scale);
    add_loop_test(suite, sigterm, ROUNDS * test_env.scale);
    add_loop_test(suite, end_of_main, ROUNDS * test_env.scale);
    add_test(suite, a_halt_writes_the_profile_too);
    add_test(suite, an_exit_in_native_code);
    add_loop_test(suite, an_out_of_memory_error_that_ends_the_jvm, 2);
    add_test(suite, an_out_of_memory_error_that_is_caught);
    if (test_env.jdk_version >= 21) {
        add_loop_test(suite, the_profile_is_written_while_the_collector_runs, 2);
        add_test(suite, a_halt_in_the_first_attach);
    }
    return suite;
}
