/* The options that choose, group and bound what is recorded. */
#include "tests/jvm/suites.h"

/* Records for a moment, and checks that the total is that of so many threads. */
static struct folded *record(struct jvm *jvm, const char *options, int threads)
{
    expect_in(attach(jvm, "%s,interval=1ms,file=a.collapsed", options), text_of("recording %d of ", threads));
    struct moment start = jvm->last;
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 1);
    expect_time(profile, NULL, threads, time_between(start, jvm->last));
    return profile;
}

START_TEST(filter_skip_group_and_threads)
{
    /* The kernel keeps 15 bytes of a name, and these agree in more. */
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park http-nio-8080-pool-exec 3");
    jvm_call(jvm, "Pools.park http-nio-8080-pool-poller 2");
    jvm_call(jvm, "Pools.park db 1");

    expect_owners(record(jvm, "filter=-exec-", 3), "[http-nio-8080-pool-exec-*]");
    expect_owners(record(jvm, "filter=^(http|db),skip=exec", 3), "[db-*] [http-nio-8080-pool-poller-*]");
    expect_owners(record(jvm, "skip=^(?!db)", 1), "[db-*]");
    expect_owners(record(jvm, "filter=^(http|db),group=^(http-nio)-", 6), "[db-*] [http-nio]");
    expect_owners(record(jvm, "filter=exec-[13]$,threads", 2),
                  "[http-nio-8080-pool-exec-1] [http-nio-8080-pool-exec-3]");
    jvm_finish(jvm);
}
END_TEST

static int frames_in(const struct folded *profile, const char *frame)
{
    ck_assert_uint_eq(profile->count, 1);
    return count_in(profile->lines[0].stack, frame);
}

START_TEST(depth_keeps_the_top_of_a_stack)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.parkDeep deep 3000");

    struct folded *profile = record(jvm, "filter=^deep,depth=4000", 1);
    ck_assert_int_eq(frames_in(profile, ";Threads.nest;"), 3000);
    ck_assert_int_eq(frames_in(profile, "[truncated]"), 0);

    /* A stack has one separator more than frames, and the mark adds another. */
    profile = record(jvm, "filter=^deep", 1);
    ck_assert_int_eq(frames_in(profile, ";"), 2048 + 2);
    profile = record(jvm, "filter=^deep,depth=10", 1);
    ck_assert_int_eq(frames_in(profile, ";"), 10 + 2);
    expect_always_in(profile, "deep-*", ";[truncated];Threads.nest;");
    expect_always_in(profile, "deep-*", ";Threads.parkForever;");
    jvm_finish(jvm);
}
END_TEST

START_TEST(memlimit_loses_stacks_but_no_time)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.wander lost 8");
    attach(jvm, "filter=^lost,memlimit=1m,interval=1ms,file=a.collapsed");
    struct moment start = jvm->last;
    do {
        let_time_pass(200 * NS_PER_MS);
        attach(jvm, "dump");
    } while (ticks_of(folded_read("a.collapsed", 1), NULL, ";[overflow];") == 0);
    attach(jvm, "stop");

    struct folded *profile = folded_read("a.collapsed", 1);
    expect_owners(profile, "[lost-*]");
    expect_time(profile, "lost-*", 8, time_between(start, jvm->last));
    ck_assert_int_gt(ticks_of(profile, NULL, ";Pools.descend;"), 0);
    jvm_finish(jvm);
}
END_TEST

/* Without a limit on backtracking, not one of these threads would start before the test's timeout. */
START_TEST(an_endless_regex_stalls_no_thread)
{
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = "filter=^(a+)+$|^web-,file=a.collapsed,file=a.txt"});
    jvm_call(jvm, "Pools.park aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa 50");
    jvm_call(jvm, "Pools.park web 1");
    struct moment start = jvm->last;
    let_time_pass(100 * NS_PER_MS);
    jvm_finish(jvm);

    struct folded *profile = folded_read("a.collapsed", 10);
    expect_owners(profile, "[web-*]");
    expect_time(profile, "web-*", 1, time_between(start, jvm->last));
    expect_in(read_file("a.txt"), "note: 50 thread names were left out");
}
END_TEST

Suite *filtering_suite(void)
{
    Suite *suite = suite_create("filtering");
    add_test(suite, filter_skip_group_and_threads);
    add_test(suite, depth_keeps_the_top_of_a_stack);
    add_test(suite, memlimit_loses_stacks_but_no_time);
    add_test(suite, an_endless_regex_stalls_no_thread);
    return suite;
}
