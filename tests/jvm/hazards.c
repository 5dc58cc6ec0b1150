/* Faults that have crashed other profilers, or made them leak. */
#include "tests/jvm/suites.h"

enum { KB = 1024, LIBRARY_COUNT = 2 };

/* Round 0 tests the agent, and round 1 its fallback. */
static const char *library_for(int round)
{
    return round == 0 ? site.library : site.fallback_library;
}

START_TEST(classes_are_redefined_and_unloaded)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = SHIFT_OPTIONS, .library = library_for(_i)});
    jvm_call(jvm, "Guests.visit t-guests 4");
    jvm_call(jvm, "Shift.begin");
    while (jvm_number(jvm, "Guests.unloaded") < INT64_C(600) * site.scale) {
        attach(jvm, "dump");
        let_time_pass(50 * NS_PER_MS);
    }
    struct folded *profile = shift_end(jvm);

    struct truth truth = truth_of(jvm, "t-guests");
    expect_total(profile, truth);
    ck_assert_int_gt(ticks_of(profile, truth.pool, ";Guests.visitCopy;Guest.accept;Guest.accept;"), 0);
    /* The fallback gets no stacks during a pause. */
    if (jvm->library == site.library)
        expect_exact(profile, truth);
    jvm_finish(jvm);
}
END_TEST

static void churn(struct jvm *jvm, int threads)
{
    jvm_call(jvm, "Churn.start");
    jvm_call(jvm, "Churn.await %d", threads);
    jvm_call(jvm, "Churn.stop");
}

START_TEST(threads_start_and_end_by_the_thousand)
{
    struct jvm *jvm = jvm_launch((struct launch){.library = library_for(_i), .flags = STEADY_MEMORY_FLAGS});
    jvm_call(jvm, "Pools.park steady 2");
    jvm_call(jvm, "Churn.start");
    for (int i = 0; i < 20; i++) {
        jvm_call(jvm, "Churn.await 100");
        attach(jvm, i % 2 == 0 ? "filter=^churn-,interval=1ms,file=a.collapsed" : "stop");
    }
    attach(jvm, "filter=^(churn|steady)-,interval=1ms,file=a.collapsed");
    struct moment start = jvm->last;
    jvm_call(jvm, "Churn.await 4000");
    jvm_call(jvm, "Churn.stop");

    /* A leak of 32 bytes a thread, malloc's smallest block, would be over these. */
    footprint_of(jvm);
    struct footprint before = footprint_of(jvm);
    churn(jvm, 16000 * site.scale);
    expect_flat(jvm, before,
                (struct footprint){.malloc_bytes = 400 * KB,
                                   .resident_bytes = 2048 * KB,
                                   .heap_bytes = 400 * KB,
                                   .code_bytes = 400 * KB,
                                   .threads = 1});

    expect_in(attach(jvm, "status"), "threads: 2 matching of ");
    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 1);
    expect_owners(profile, "[churn-java-*] [churn-native-*] [steady-*]");
    expect_time(profile, "steady-*", 2, time_between(start, jvm->last));
    ck_assert_int_gt(ticks_of(profile, "churn-java-*", ";Churn.live;"), 0);
    ck_assert_int_gt(ticks_of(profile, "churn-native-*", ";Churn.live;"), 0);
    jvm_finish(jvm);
}
END_TEST

/* Returns the ticks that had a stack. */
static int64_t start_and_stop(struct jvm *jvm, int times, int threads)
{
    int64_t ticks = 0;
    for (int i = 0; i < times; i++) {
        attach(jvm, "filter=^busy-,interval=1ms,file=a.collapsed");
        struct moment start = jvm->last;
        attach(jvm, "stop");
        struct folded *profile = folded_read("a.collapsed", 1);
        expect_time(profile, NULL, threads, time_between(start, jvm->last));
        ticks += ticks_of(profile, "busy-*", ";Pools.spinForever;");
    }
    return ticks;
}

/* A thread that waits for a core handles its signal late, often after the stop or the next start. */
START_TEST(a_thousand_starts_and_stops)
{
    int threads = core_count() + 1;
    struct jvm *jvm = jvm_launch((struct launch){.flags = STEADY_MEMORY_FLAGS});
    jvm_call(jvm, "Pools.spin busy %d", threads);
    footprint_of(jvm);
    start_and_stop(jvm, 100, threads);

    struct footprint before = footprint_of(jvm);
    ck_assert_int_gt(start_and_stop(jvm, 900, threads), 0);
    /* The JVM itself keeps a record of each request, with its path and options. */
    expect_flat(jvm, before,
                (struct footprint){.malloc_bytes = 900 * KB,
                                   .resident_bytes = 2048 * KB,
                                   .heap_bytes = 25 * KB,
                                   .code_bytes = 100 * KB,
                                   .files = 1,
                                   .threads = 1});
    jvm_finish(jvm);
}
END_TEST

Suite *hazards_suite(void)
{
    Suite *suite = suite_create("hazards");
    add_loop_test(suite, classes_are_redefined_and_unloaded, LIBRARY_COUNT);
    add_loop_test(suite, threads_start_and_end_by_the_thousand, LIBRARY_COUNT);
    add_test(suite, a_thousand_starts_and_stops);
    return suite;
}
