/* How the agent chooses between the walker and the fallback, and what it does when a step of its set-up
 * fails.
 */
#include <string.h>
#include <unistd.h>

#include "tests/jvm/suites.h"

/* tests/walker/strange_jvm.c lists the values of `seems`. */
static struct jvm *launch_strange(const char *seems, struct launch launch)
{
    run("printf %s >strange", seems);
    launch.library = text_of("%s/libwallprof-strange.so", test_env.build);
    return jvm_launch(launch);
}

#define OPTIONS "filter=^worker-|^Finalizer,interval=2ms,file=a.collapsed"

/* The Finalizer is older than the agent, so only a scan can have found it. */
static void expect_stacks(struct jvm *jvm)
{
    jvm_call(jvm, "Pools.park worker 2");
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 2);
    ck_assert_int_gt(ticks_of(profile, "worker-*", ";Threads.parkForever;"), 0);
    ck_assert_int_gt(ticks_of(profile, "Finalizer", "FinalizerThread.run;"), 0);
    jvm_finish(jvm);
}

START_TEST(an_untested_version_gets_the_walker_if_it_agrees_with_jvmti)
{
    static const struct launch launches[] = {
        {.agent = OPTIONS, .flags = "-Xcheck:jni"}, {.flags = "-XX:-TieredCompilation"}, {.flags = "-Xint"}};
    struct launch launch = launches[_i];
    if (test_env.jdk_version == 8) /* it compiles nothing while it starts agents, and never needs the check */
        launch.agent = NULL;
    struct jvm *jvm = launch_strange("untested", launch);
    if (!launch.agent)
        attach(jvm, OPTIONS);
    const char *status = attach(jvm, "status");
    expect_in(status, "\nwalker: wallprof\n");
    expect_not_in(status, "fallback");
    expect_stacks(jvm);
}
END_TEST

static const struct {
    const char *seems;
    const char *cause;
} causes[] = {
    {"other-frames", "the walker failed its check"},
    {"other-debug-data", "the walker failed its check"},
    {"_compile_id", "the JVM does not export Renamed::_compile_id"},
    {"_thread_id", "the JVM does not export Renamed::_thread_id"},
    {"no-tables", "the JVM does not export gHotSpotVMStructs"},
};

START_TEST(what_the_walker_cannot_read_gets_the_fallback)
{
    struct jvm *jvm = launch_strange(causes[_i].seems, (struct launch){0});
    attach(jvm, OPTIONS);
    const char *status = attach(jvm, "status");
    expect_in(status, "\nwalker: fallback\n");
    expect_in(status, text_of("note: the fallback took the stacks, since %s", causes[_i].cause));
    expect_in(status, "threads: 1 matching");
    expect_stacks(jvm);
}
END_TEST

START_TEST(a_failed_step_is_noted_and_retried_during_the_recording)
{
    struct jvm *jvm = launch_strange("no-locks", (struct launch){0});
    jvm_call(jvm, "Locks.standStill");
    attach(jvm, "filter=^w-thin,interval=2ms,file=a.txt");
    let_time_pass(50 * NS_PER_MS);
    expect_in(attach(jvm, "dump"), "lock owners are missing: the test says so");
    expect_in(read_file("a.txt"), "note: lock owners are missing: the test says so");
    expect_not_in(read_file("a.txt"), "held by");

    ck_assert_int_eq(unlink("strange"), 0);
    do {
        let_time_pass(200 * NS_PER_MS);
        attach(jvm, "dump");
    } while (!strstr(read_file("a.txt"), "held by thin-*"));
    expect_in(read_file("a.txt"), "note: in the first part of the recording, lock owners are missing");
    attach(jvm, "stop");

    attach(jvm, "filter=^w-thin,file=a.txt");
    expect_not_in(attach(jvm, "status"), "missing");
    jvm_finish(jvm);
}
END_TEST

START_TEST(an_attach_at_a_full_heap_costs_later_recordings_nothing)
{
    struct jvm *jvm =
        jvm_launch((struct launch){.flags = "-Xmx16m -XX:+UseSerialGC -XX:+StartAttachListener"});
    jvm_call(jvm, "Locks.standStill");
    jvm_call(jvm, "FullHeap.fillForAWhile");
    for (int i = 0; i < 2000 && !*read_file("full"); i++)
        let_time_pass(10 * NS_PER_MS);
    ck_assert_str_eq(read_file("full"), "x");
    attach_without_reply(jvm, "filter=^w-thin,duration=10ms,file=first.txt");
    run("printf x >>full");
    await_file("freed");

    attach(jvm, "name=second,filter=^w-thin,interval=2ms,file=a.txt");
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "stop,name=second");
    expect_in(read_file("a.txt"), "held by thin-*");
    expect_not_in(read_file("a.txt"), "note: ");
    jvm_finish(jvm);
}
END_TEST

/* From JDK 21 on, any JVMTI environment makes each switch of a virtual thread slower for good. */
START_TEST(listing_threads_asks_for_no_jvmti)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Xcheck:jni"});
    jvm_call(jvm, "JvmtiRequests.beginCounting 0");
    jvm_call(jvm, "Pools.park worker 40");
    if (test_env.jdk_version >= 21)
        jvm_call(jvm, "Virtual.park web 3");
    const char *list = run("'%s/wallprof' threads %d", test_env.build, jvm->child.pid);
    expect_in(list, " 40  worker-*\n");
    if (test_env.jdk_version >= 21)
        expect_in(list, " 3  web-*\n");
    ck_assert_int_eq(jvm_number(jvm, "JvmtiRequests.count"), 0);

    attach(jvm, "filter=^worker,file=a.collapsed");
    ck_assert_int_eq(jvm_number(jvm, "JvmtiRequests.count"), 1);
    expect_not_in(run("'%s/wallprof' threads %d", test_env.build, jvm->child.pid), "  wallprof");
    jvm_finish(jvm);
}
END_TEST

START_TEST(loads_from_several_threads_set_up_once)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    ck_assert_str_eq(jvm_call(jvm, "RacingLoads.load %s 3", jvm->library), "1");
    jvm_finish(jvm);
    for (int i = 0; i < 3; i++)
        ck_assert(file_exists(text_of("r%d.collapsed", i)));
}
END_TEST

START_TEST(a_library_whose_file_hangs_gets_its_exported_symbols)
{
    struct jvm *jvm = launch_strange("hung-disk", (struct launch){0});
    jvm_call(jvm, "Pools.park worker 2");
    attach(jvm, "filter=^worker-,native,file=a.collapsed");
    do
        attach(jvm, "dump");
    while (!strstr(read_file("a.collapsed"), ";pthread_cond_wait"));
    jvm_finish(jvm);
}
END_TEST

/* A recording with native asks the loader for its list at each tick. */
START_TEST(a_held_loader_lock_stops_no_other_recording_and_no_request)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park worker 2");
    attach(jvm, "name=native,filter=^worker-,native,file=native.collapsed");
    attach(jvm, "filter=^worker-,file=a.collapsed");
    jvm_call(jvm, "LoaderLock.hold");
    await_file("held");
    let_time_pass(200 * NS_PER_MS);
    attach(jvm, "dump,name=native");
    attach(jvm, "stop,name=default");
    ck_assert_int_ge(ticks_of(folded_read("a.collapsed", 10), "worker-*", ";Threads.parkForever;"), 38);
    ck_assert_int_eq(unlink("held"), 0);
    jvm_finish(jvm);
}
END_TEST

Suite *setup_suite(void)
{
    Suite *suite = suite_create("setup");
    add_loop_test(suite, an_untested_version_gets_the_walker_if_it_agrees_with_jvmti, 3);
    add_loop_test(suite, what_the_walker_cannot_read_gets_the_fallback, COUNT_OF(causes));
    add_test(suite, a_failed_step_is_noted_and_retried_during_the_recording);
    add_test(suite, an_attach_at_a_full_heap_costs_later_recordings_nothing);
    add_test(suite, listing_threads_asks_for_no_jvmti);
    add_test(suite, loads_from_several_threads_set_up_once);
    add_test(suite, a_library_whose_file_hangs_gets_its_exported_symbols);
    add_test(suite, a_held_loader_lock_stops_no_other_recording_and_no_request);
    return suite;
}
