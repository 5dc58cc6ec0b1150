/* Threads that do not move keep their time and their stacks, and are left alone. */
#include <signal.h>

#include "tests/jvm/suites.h"

START_TEST(a_dump_in_mid_sleep_has_all_the_time)
{
    static const int sizes[] = {1, 8, 9, 1000};
    struct jvm *jvm = jvm_launch((struct launch){0});
    for (int i = 0; i < COUNT_OF(sizes); i++)
        jvm_call(jvm, "Pools.park of%d %d", sizes[i], sizes[i]);

    for (int i = 0; i < COUNT_OF(sizes); i++) {
        attach(jvm, "filter=^of%d-,threads,interval=2ms,file=a.collapsed", sizes[i]);
        struct moment start = jvm->last;
        /* The large pool waits long enough to count as cold. */
        let_time_pass((sizes[i] < 1000 ? 200 : 1700) * NS_PER_MS);
        attach(jvm, "dump");

        struct folded *profile = folded_read("a.collapsed", 2);
        ck_assert_int_eq(owner_count(profile), sizes[i]);
        for (size_t line = 0; line < profile->count; line++) {
            expect_time(profile, profile->lines[line].owner, 1, time_between(start, jvm->last));
            expect_in(profile->lines[line].stack, ";Threads.parkForever;");
        }
        attach(jvm, "stop");
    }
    jvm_finish(jvm);
}
END_TEST

START_TEST(sleepers_are_never_woken)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Sleepers.start in");
    jvm_call(jvm, "Sleepers.start out");
    int64_t switches = jvm_number(jvm, "Sleepers.switches");
    attach(jvm, "filter=^in-,interval=1ms,file=a.collapsed,native=%s", _i ? "on" : "off");
    let_time_pass(500 * NS_PER_MS);
    attach(jvm, "stop");
    ck_assert_int_eq(jvm_number(jvm, "Sleepers.switches"), switches);
    jvm_finish(jvm);

    struct folded *profile = folded_read("a.collapsed", 1);
    expect_always_in(profile, "in-park", ".Unsafe.park;");
    expect_always_in(profile, "in-sleep", ";Sleepers.holdAndSleep;java.lang.Thread.sleep");
    expect_always_in(profile, "in-monitor", ";Sleepers.holdAndSleep;");
    expect_always_in(profile, "in-wait", ";Sleepers.awaitNotice;java.lang.Object.wait;");
    expect_always_in(profile, "in-accept", ";java.net.ServerSocket.accept;");
    expect_always_in(profile, "in-read", "InputStream.read;");
    expect_always_in(profile, "in-poll", ";Natives.poll;");
    expect_always_in(profile, "in-usleep", ";Natives.usleep;");
    expect_always_in(profile, "in-select", ";sun.nio.ch.SelectorImpl.select;");
}
END_TEST

/* A running thread switches anyway, so these two block the signal, and one that is sent stays pending. */
START_TEST(a_running_thread_outside_the_filter_is_never_signalled)
{
    int signal = SIGRTMIN + 9;
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.spinWithSignalBlocked in %d", signal);
    jvm_call(jvm, "Pools.spinWithSignalBlocked out %d", signal);
    attach(jvm, "filter=^in-,interval=1ms,signal=%d,file=a.collapsed", signal);
    struct moment start = jvm->last;
    let_time_pass(300 * NS_PER_MS);

    ck_assert_int_eq(jvm_number(jvm, "Pools.pendingSignals in"), INT64_C(1) << (signal - 1));
    ck_assert_int_eq(jvm_number(jvm, "Pools.pendingSignals out"), 0);
    expect_in(attach(jvm, "stop"), " samples have no stack");
    expect_time(folded_read("a.collapsed", 1), "in-*", 1, time_between(start, jvm->last));
    jvm_finish(jvm);
}
END_TEST

Suite *sleepers_suite(void)
{
    Suite *suite = suite_create("sleepers");
    add_test(suite, a_dump_in_mid_sleep_has_all_the_time);
    add_loop_test(suite, sleepers_are_never_woken, 2);
    add_test(suite, a_running_thread_outside_the_filter_is_never_signalled);
    return suite;
}
