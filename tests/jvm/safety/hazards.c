/* Faults that have crashed other profilers, or made them leak. */
#include <string.h>

#include "tests/jvm/suites.h"

enum { KB = 1024, LIBRARY_COUNT = 2, THREADS_A_ROUND = 4000, STARTS_A_ROUND = 1000 / LEAK_ROUNDS };

/* Round 0 tests the agent, and round 1 its fallback. */
static const char *library_for(int round)
{
    return round == 0 ? test_env.library : test_env.fallback_library;
}

START_TEST(classes_are_redefined_and_unloaded)
{
    struct jvm *jvm = jvm_launch((struct launch){.agent = WINDOW_OPTIONS, .library = library_for(_i)});
    jvm_call(jvm, "Addons.visit t-addons 4");
    window_begin(jvm);
    while (jvm_number(jvm, "Addons.unloaded") < INT64_C(600) * test_env.scale) {
        attach(jvm, "dump");
        let_time_pass(50 * NS_PER_MS);
    }
    struct folded *profile = window_end(jvm);

    struct truth truth = truth_of(jvm, "t-addons");
    expect_total(profile, truth);
    ck_assert_int_gt(ticks_of(profile, truth.pool, ";Addons.visitCopy;Addon.accept;Addon.accept;"), 0);
    /* The fallback gets no stacks during a pause, and few after it. */
    if (jvm->library == test_env.library)
        expect_exact(profile, truth);
    jvm_finish(jvm);
}
END_TEST

static void churn(struct jvm *jvm)
{
    jvm_call(jvm, "Churn.start");
    jvm_call(jvm, "Churn.await %d", THREADS_A_ROUND);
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
    /* Each thread is a request. With this limit, the memory for kept requests is full after two rounds. */
    attach(jvm, "filter=^(churn|steady)-,interval=1ms,memlimit=8m,file=a.collapsed");
    struct moment start = jvm->last;
    jvm_call(jvm, "Churn.await %d", THREADS_A_ROUND * test_env.scale);
    jvm_call(jvm, "Churn.stop");

    /* For each thread, allows less than malloc's smallest block, and less than a Thread object. */
    expect_flat(jvm, churn,
                (int64_t[RESOURCE_COUNT]){[MALLOC_BYTES] = 24 * THREADS_A_ROUND,
                                          [RESIDENT_BYTES] = 256 * THREADS_A_ROUND,
                                          [HEAP_BYTES] = 48 * THREADS_A_ROUND,
                                          [CODE_BYTES] = 16 * KB});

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

/* With so small a heap, most of the attaching threads are waiting for memory for their Thread objects. */
START_TEST(a_first_attach_while_native_threads_attach)
{
    struct jvm *jvm =
        jvm_launch((struct launch){.flags = "-XX:+UseSerialGC -Xmn2m -XX:TLABSize=512k -XX:-ResizeTLAB"});
    jvm_call(jvm, "Pools.park steady 2");
    jvm_call(jvm, "Churn.startNative 6");
    jvm_call(jvm, "Churn.await 100");
    attach(jvm, "filter=^(churn|steady)-,interval=1ms,file=a.collapsed");
    struct moment start = jvm->last;
    jvm_call(jvm, "Churn.await 100");
    jvm_call(jvm, "Churn.stop");
    attach(jvm, "stop");
    expect_time(folded_read("a.collapsed", 1), "steady-*", 2, time_between(start, jvm->last));
    jvm_finish(jvm);
}
END_TEST

static void start_and_stop(struct jvm *jvm)
{
    int64_t ticks_with_stack = 0;
    for (int i = 0; i < STARTS_A_ROUND; i++) {
        attach(jvm, "filter=^busy-,interval=1ms,file=a.collapsed");
        struct moment start = jvm->last;
        attach(jvm, "stop");
        struct folded *profile = folded_read("a.collapsed", 1);
        expect_time(profile, NULL, core_count() + 1, time_between(start, jvm->last));
        ticks_with_stack += ticks_of(profile, "busy-*", ";Pools.spinForever;");
    }
    ck_assert_int_gt(ticks_with_stack, 0);
}

/* A thread that waits for a core handles its signal late, often after the stop or the next start. */
START_TEST(a_thousand_starts_and_stops)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = STEADY_MEMORY_FLAGS});
    jvm_call(jvm, "Pools.spin busy %d", core_count() + 1);
    jvm_call(jvm, "Pools.renameForever renamer");

    /* The JVM keeps a record of each request, with its path: some 230 bytes on JDK 25. Resident memory may
     * grow by less than a page for each start. */
    int64_t records_bytes = 2 * (384 + 2 * (int64_t)strlen(test_env.library));
    expect_flat(jvm, start_and_stop,
                (int64_t[RESOURCE_COUNT]){[MALLOC_BYTES] = records_bytes * STARTS_A_ROUND,
                                          [RESIDENT_BYTES] = 3 * KB * STARTS_A_ROUND,
                                          [HEAP_BYTES] = 8 * STARTS_A_ROUND,
                                          [CODE_BYTES] = 16 * KB});
    jvm_finish(jvm);
}
END_TEST

START_TEST(code_is_thrown_away_under_its_threads)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-XX:ReservedCodeCacheSize=12m"});
    jvm_call(jvm, "HardStacks.deoptimize hard-deopt 2");
    jvm_call(jvm, "HardStacks.medley hard-medley 1");
    attach(jvm, "filter=^hard-,interval=1ms,file=a.collapsed");
    struct moment start = jvm->last;
    let_time_pass(700 * NS_PER_MS * test_env.scale);
    jvm_finish(jvm);

    struct folded *profile = folded_read("a.collapsed", 1);
    expect_time(profile, "hard-deopt-*", 2, time_between(start, jvm->last));
    expect_time(profile, "hard-medley-*", 1, time_between(start, jvm->last));
    /* For a few instructions, the loop has given up one frame and has yet to get the next. */
    int64_t in_caller = 0;
    for (size_t i = 0; i < profile->count; i++) {
        const struct folded_line *line = &profile->lines[i];
        if (strcmp(line->owner, "hard-deopt-*") != 0 ||
            strstr(line->stack, ";HardStacks.callChangingTarget;") || strstr(line->stack, ";[unknown"))
            continue;
        const char *caller = strstr(line->stack, ";HardStacks.lambda$start$");
        ck_assert_msg(caller && strcmp(strchr(caller + 1, ';'), ";HardStacks$$Lambda.run;") == 0, "%s",
                      line->stack);
        in_caller += line->ticks;
    }
    ck_assert_int_le(in_caller, ticks_of(profile, "hard-deopt-*", NULL) / 100);
    ck_assert_int_gt(ticks_of(profile, "hard-deopt-*", ";HardStacks.callTarget;"), 0);
}
END_TEST

/* The request's length is an upper bound of any pause that it causes. */
START_TEST(an_attach_among_a_hundred_thousand_classes)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = "-XX:+StartAttachListener"});
    jvm_call(jvm, "Pools.park still 1");
    ck_assert_int_gt(jvm_number(jvm, "Addons.loadForGood 100000"), 100000);
    attach(jvm, "filter=^still-,interval=1ms,duration=20ms,file=a.collapsed");
    printf("  a start among 100,000 classes took %d ms\n",
           (int)((jvm->last.after_ns - jvm->last.before_ns) / NS_PER_MS));
    fflush(stdout);
    await_file("a.collapsed");
    expect_always_in(folded_read("a.collapsed", 1), "still-*", ";Threads.parkForever;");
    jvm_finish(jvm);
}
END_TEST

START_TEST(endless_names_and_classes_stay_under_the_cap)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Endless.names endless-name");
    jvm_call(jvm, "Endless.classes endless-classes");
    attach(jvm, "filter=^endless-,threads,memlimit=64k,interval=1ms,file=a.collapsed");
    struct moment start = jvm->last;
    while (!strstr(attach(jvm, "dump"), "the profile reached memlimit"))
        let_time_pass(100 * NS_PER_MS);
    let_time_pass(200 * NS_PER_MS);
    ck_assert_int_le(number_after(attach(jvm, "status"), "\nmemory: "), 64);
    attach(jvm, "stop");
    expect_time(folded_read("a.collapsed", 1), NULL, 2, time_between(start, jvm->last));
    jvm_finish(jvm);
}
END_TEST

Suite *hazards_suite(void)
{
    Suite *suite = suite_create("hazards");
    add_loop_test(suite, classes_are_redefined_and_unloaded, LIBRARY_COUNT);
    add_loop_test(suite, threads_start_and_end_by_the_thousand, LIBRARY_COUNT);
    add_loop_test(suite, a_first_attach_while_native_threads_attach, 3);
    add_test(suite, a_thousand_starts_and_stops);
    add_test(suite, code_is_thrown_away_under_its_threads);
    add_test(suite, an_attach_among_a_hundred_thousand_classes);
    add_test(suite, endless_names_and_classes_stay_under_the_cap);
    return suite;
}
