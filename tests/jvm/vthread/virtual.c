/* Virtual threads: which are chosen, what is said of them, and that following them does no harm. */
#include <signal.h>

#include "tests/jvm/harness/labels.h"
#include "tests/jvm/suites.h"

#define CARRIERS "ForkJoinPool-1-worker-*"

static struct range record(struct jvm *jvm, const char *options, int length_ms)
{
    attach(jvm, "interval=2ms,file=a.collapsed,file=a.pb.gz,file=a.txt,%s", options);
    struct moment start = jvm->last;
    let_time_pass(length_ms * NS_PER_MS);
    attach(jvm, "stop");
    return time_between(start, jvm->last);
}

static struct folded *recorded(void)
{
    return folded_read("a.collapsed", 2);
}

START_TEST(those_that_exist_are_chosen_by_their_own_names)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Virtual.park web 3");
    jvm_call(jvm, "Virtual.park web-admin 1");
    jvm_call(jvm, "Virtual.park db 1");
    jvm_call(jvm, "Virtual.park web-é€😀 1");
    jvm_call(jvm, "Virtual.parkUnnamed 2");
    struct range length = record(jvm, "filter=^web-|^virtual$,skip=admin", 200);
    expect_owners(recorded(), "[virtual] [web-*] [web-é€😀-*]");
    expect_time(recorded(), "web-*", 3, length);
    expect_time(recorded(), "virtual", 2, length);
    expect_always_in(recorded(), "virtual", ";Threads.parkForever;");
    expect_in(read_file("a.txt"), " 6 of ");
    expect_not_in(read_file("a.txt"), "note:");
    record(jvm, "filter=^web-[12],threads", 20);
    expect_owners(recorded(), "[web-1] [web-2]");
    jvm_call(jvm, "Virtual.parkWithLongName 70000");
    record(jvm, "filter=^xx,threads", 20);
    expect_in(read_file("a.collapsed"), "xx...];");
    jvm_finish(jvm);
}
END_TEST

/* A late sampling pass sees the thread's name at that later time, so each moment is taken after a pass has
 * run. */
static struct moment rename_to(struct jvm *jvm, const char *name)
{
    struct moment moment = {.before_ns = monotonic_ns()};
    let_time_pass(50 * NS_PER_MS);
    jvm_call(jvm, "Virtual.renameLatest %s", name);
    let_time_pass(50 * NS_PER_MS);
    moment.after_ns = monotonic_ns();
    let_time_pass(200 * NS_PER_MS);
    return moment;
}

START_TEST(renames_count_from_launch)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^in-,interval=2ms,file=a.collapsed"});
    jvm_call(jvm, "Virtual.park out 1");
    struct moment first = rename_to(jvm, "in-a");
    struct moment second = rename_to(jvm, "in-b");
    struct moment out = rename_to(jvm, "out");
    jvm_finish(jvm);
    expect_owners(recorded(), "[in-a] [in-b]");
    expect_time(recorded(), "in-a", 1, time_between(first, second));
    expect_time(recorded(), "in-b", 1, time_between(second, out));
}
END_TEST

/* Two ready threads also show that the agent did not start the scheduler before main chose the number of
 * carriers. */
START_TEST(ready_is_told_apart_and_the_carrier_is_not_charged)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "interval=1ms,file=launch.collapsed"});
    jvm_call(jvm, "VirtualStates.starve");
    attach(jvm, "stop");
    struct range length = record(jvm, "owners", 200);
    const char *raw = labels_read("a.pb.gz");
    expect_label(raw, "woken", "thread_state:[ready]", 1);
    expect_label(raw, "new", "thread_state:[ready]", 1);
    expect_label(raw, "hog", "thread_state:[running]", 0.9);
    expect_always_in(recorded(), "woken", ";Threads.parkForever;");
    expect_always_in(recorded(), "new", ";[not started];");
    expect_time(recorded(), "hog", 1, length);
    ck_assert_int_eq(ticks_of(recorded(), CARRIERS, NULL), 0);

    length = record(jvm, "virtual=off", 100);
    expect_time(recorded(), CARRIERS, 1, length);
    ck_assert_int_eq(ticks_of(recorded(), "hog", NULL) + ticks_of(recorded(), "woken", NULL), 0);
    expect_in(read_file("a.txt"), "note: virtual threads are not followed with virtual=off");
    jvm_finish(jvm);
}
END_TEST

START_TEST(virtual_off_charges_the_carrier_beside_a_recording_that_does_not)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "VirtualStates.starve");
    attach(jvm, "name=other,interval=2ms,file=other.collapsed");
    struct range length = record(jvm, "virtual=off", 200);
    attach(jvm, "stop,name=other");
    expect_time(recorded(), CARRIERS, 1, length);
    expect_always_in(recorded(), CARRIERS, "VirtualStates.");
    ck_assert_int_eq(ticks_of(folded_read("other.collapsed", 2), CARRIERS, NULL), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_switch_is_neither_unknown_nor_the_carriers_stack)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Virtual.keepSwitching restless");
    struct range length = record(jvm, "filter=restless", 1000);
    struct folded *profile = recorded();
    /* A tick may find the thread twice or not at all, and the start and end of a switch count as the
     * carrier's time. */
    expect_time(profile, "restless", 1, (struct range){length.min_ns * 60 / 100, length.max_ns * 116 / 100});
    ck_assert_int_gt(ticks_of(profile, NULL, ";[switching];"), 0);
    ck_assert_int_eq(ticks_of(profile, NULL, "ForkJoinPool.runWorker"), 0);
    ck_assert_int_le(ticks_of(profile, NULL, "not walkable"), ticks_of(profile, NULL, NULL) / 50);
    jvm_finish(jvm);
}
END_TEST

START_TEST(what_the_jdk_does_not_keep_is_said_to_be_missing)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Djdk.trackAllThreads=false"});
    jvm_call(jvm, "Virtual.park lost 2");
    jvm_call(jvm, "VirtualWindow.waiters t-kept executor 2");
    attach(jvm, "filter=^lost|^virtual$,interval=2ms,file=a.collapsed,file=a.txt");
    let_time_pass(50 * NS_PER_MS);
    expect_in(attach(jvm, "stop"), "-Djdk.trackAllThreads=false");
    expect_in(read_file("a.txt"), "note: with -Djdk.trackAllThreads=false");
    expect_owners(recorded(), "[virtual]");
    jvm_finish(jvm);
}
END_TEST

START_TEST(their_pools_are_listed)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Virtual.park web 3");
    jvm_call(jvm, "Virtual.parkUnnamed 2");
    const char *answer = attach(jvm, "filter=nobody,file=a.collapsed");
    expect_in(answer, "no thread matched");
    expect_in(answer, " 3 web-*\n");
    expect_in(answer, " 2 virtual\n");
    let_time_pass(50 * NS_PER_MS);
    const char *list = run("'%s/wallprof' threads %d --filter web", test_env.build, jvm->child.pid);
    expect_in(list, "3        3  web-*\n");
    expect_in(list, "2        0  virtual\n");
    expect_not_in(list, "  wallprof");
    jvm_finish(jvm);
}
END_TEST

/* The list is made on any JDK, known or not. The check of JNI aborts at a field of the wrong class. */
START_TEST(a_set_of_another_class_is_left_out_of_the_list)
{
    struct jvm *jvm = jvm_launch(
        (struct launch){.flags = "-Xcheck:jni --add-opens=java.base/java.util.concurrent=ALL-UNNAMED"});
    jvm_call(jvm, "Virtual.park web 3");
    jvm_call(jvm, "Virtual.parkInOtherSet");
    expect_in(run("'%s/wallprof' threads %d", test_env.build, jvm->child.pid), "3  web-*\n");
    jvm_finish(jvm);
}
END_TEST

/* The second JVM checks JNI, and would print a warning on stdout. */
START_TEST(starts_stops_and_exit_under_churn)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = _i ? "-Xmx32m -Xcheck:jni" : "-Xmx32m"});
    jvm_call(jvm, "VirtualWindow.waiters t-scopes scopes 20");
    jvm_call(jvm, "VirtualWindow.waiters t-executors executors 200");
    jvm_call(jvm, "Virtual.churn 500");
    for (int i = 0; i < 8; i++)
        record(jvm, i % 2 ? "threads" : "native", 5 * i);
    attach(jvm, "interval=1ms,file=exit.collapsed");
    let_time_pass(200 * NS_PER_MS);
    if (_i) {
        jvm_finish(jvm);
    } else {
        jvm_signal(jvm, SIGTERM);
        jvm_expect_exit(jvm, 128 + SIGTERM);
    }
    ck_assert_int_gt(ticks_of(folded_read("exit.collapsed", 1), "churn-*", ";Virtual.visit;"), 0);
    expect_not_in(jvm_stderr(), "WARNING");
}
END_TEST

Suite *virtual_suite(void)
{
    Suite *suite = suite_create("virtual");
    if (test_env.jdk_version < 21)
        return suite;
    add_test(suite, those_that_exist_are_chosen_by_their_own_names);
    add_test(suite, renames_count_from_launch);
    add_test(suite, ready_is_told_apart_and_the_carrier_is_not_charged);
    add_test(suite, virtual_off_charges_the_carrier_beside_a_recording_that_does_not);
    add_exclusive_test(suite, a_switch_is_neither_unknown_nor_the_carriers_stack, 1);
    add_test(suite, what_the_jdk_does_not_keep_is_said_to_be_missing);
    add_test(suite, their_pools_are_listed);
    add_test(suite, a_set_of_another_class_is_left_out_of_the_list);
    add_loop_test(suite, starts_stops_and_exit_under_churn, 2);
    return suite;
}
