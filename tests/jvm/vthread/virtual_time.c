/* The time of virtual threads, against their own clocks. docs/testing.md explains the tolerances. */
#include "tests/jvm/suites.h"

#define OWN_SCHEDULER "--add-opens java.base/java.lang=ALL-UNNAMED"

START_TEST(ten_thousand_add_up)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "VirtualWindow.waiters t-many started 10000");
    attach(jvm, "%s,file=a.txt", WINDOW_OPTIONS);
    struct folded *profile = window_run(jvm, 7000);
    expect_close(profile, truth_of(jvm, "t-many"), 3, 2);
    expect_in(read_file("a.txt"), "note: virtual threads without a carrier are a random sample, weighted by");
    jvm_finish(jvm);
}
END_TEST

START_TEST(each_kind_of_container_counts_once)
{
    const char *const kinds[] = {"started", "executor", "executors", "pool",
                                 "scope",   "nested",   "scopes",    "custom"};
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS, .flags = OWN_SCHEDULER});
    for (int i = 0; i < COUNT_OF(kinds); i++)
        jvm_call(jvm, "VirtualWindow.waiters t-%s %s 2000", kinds[i], kinds[i]);
    struct folded *profile = window_run(jvm, 2500);
    for (int i = 0; i < COUNT_OF(kinds); i++)
        expect_close(profile, truth_of(jvm, text_of("t-%s", kinds[i])), 15, 13);
    jvm_finish(jvm);
}
END_TEST

/* With a few more containers than a tick samples, a tick often picks the same container twice. */
START_TEST(large_executors_among_small_ones_count_once)
{
    enum { LARGE = 24 };
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "VirtualWindow.waiters t-small executors 170");
    for (int i = 0; i < LARGE; i++)
        jvm_call(jvm, "VirtualWindow.waiters t-%c executor 256", 'a' + i);
    attach(jvm, "%s", WINDOW_OPTIONS);
    struct folded *profile = window_run(jvm, 600);
    struct truth all = {.total = truth_of(jvm, "t-small").total};
    for (int i = 0; i < LARGE; i++) {
        struct truth truth = truth_of(jvm, text_of("t-%c", 'a' + i));
        expect_close_total(profile, truth, 30);
        all.total.min_ns += truth.total.min_ns;
        all.total.max_ns += truth.total.max_ns;
    }
    /* The pools' random errors mostly cancel in their sum, but counting some containers twice would not. */
    expect_close_total(profile, all, 10);
    jvm_finish(jvm);
}
END_TEST

START_TEST(mounted_and_unmounted_time_add_up_on_any_scheduler)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS, .flags = OWN_SCHEDULER});
    jvm_call(jvm, "VirtualWindow.worker t-default default");
    jvm_call(jvm, "VirtualWindow.worker t-custom custom");
    struct folded *profile = window_run(jvm, 1500);
    expect_close(profile, truth_of(jvm, "t-default"), 5, 9);
    expect_close(profile, truth_of(jvm, "t-custom"), 5, 9);
    jvm_finish(jvm);
}
END_TEST

START_TEST(threads_that_live_for_less_than_a_tick_are_not_missed)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = "filter=^t-,interval=5ms,file=a.collapsed"});
    jvm_call(jvm, "VirtualWindow.shortLived t-short 16");
    jvm_call(jvm, "Window.begin");
    let_time_pass(2 * NS_PER_S * test_env.scale);
    jvm_call(jvm, "Window.end");
    attach(jvm, "stop");
    expect_close(folded_read("a.collapsed", 5), truth_of(jvm, "t-short"), 8, 8);
    jvm_finish(jvm);
}
END_TEST

/* With this flag each read is a system call, so every pass is late. */
START_TEST(a_sampler_that_is_always_late_lets_another_recording_join)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-Xcheck:jni"});
    jvm_call(jvm, "VirtualWindow.waiters t-many started 200");
    jvm_call(jvm, "Window.begin");
    attach(jvm, "filter=^t-,interval=1ms,file=a.collapsed");
    let_time_pass(200 * NS_PER_MS);
    attach(jvm, "name=b,filter=^t-,interval=1ms,duration=300ms,file=b.collapsed");
    await_file("b.collapsed");
    ck_assert_int_gt(ticks_of(folded_read("b.collapsed", 1), "t-many-*", NULL), 0);
    attach(jvm, "stop");
    jvm_finish(jvm);
}
END_TEST

Suite *virtual_time_suite(void)
{
    Suite *suite = suite_create("virtual_time");
    if (test_env.jdk_version < 21)
        return suite;
    add_exclusive_test(suite, ten_thousand_add_up, 1);
    add_test(suite, a_sampler_that_is_always_late_lets_another_recording_join);
    add_exclusive_test(suite, each_kind_of_container_counts_once, 1);
    add_exclusive_test(suite, large_executors_among_small_ones_count_once, 1);
    add_exclusive_test(suite, mounted_and_unmounted_time_add_up_on_any_scheduler, 1);
    add_exclusive_test(suite, threads_that_live_for_less_than_a_tick_are_not_missed, 1);
    return suite;
}
