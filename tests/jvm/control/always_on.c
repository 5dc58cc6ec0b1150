/* Recordings that overlap, loop, or keep only their most recent time. */
#include <string.h>

#include "tests/jvm/suites.h"

enum { KB = 1024 };

static int64_t timer_thread_count(const struct jvm *jvm)
{
    const char *count = run("cat /proc/%d/task/*/comm | grep -c '^wallprof-ticker' || true", jvm->child.pid);
    return next_number(&count);
}

static struct moment ask(struct jvm *jvm, const char *options)
{
    attach(jvm, "%s", options);
    return jvm->last;
}

START_TEST(recordings_overlap_each_with_its_own_filter)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park a 2");
    jvm_call(jvm, "Pools.park b 3");
    jvm_call(jvm, "Pools.spin c 1");
    struct moment first = ask(jvm, "filter=^[ac]-,interval=2ms,file=first.collapsed");
    let_time_pass(100 * NS_PER_MS);
    struct moment second = ask(jvm, "name=second,filter=^[bc]-,interval=2ms,threads,file=second.collapsed");
    ck_assert_int_eq(timer_thread_count(jvm), 1);
    struct moment third = ask(jvm, "name=third,filter=^a-|native,interval=5ms,native,file=third.collapsed");
    expect_in(attach_refused(jvm, "name=odd,signal=27"), "leave signal= out");
    expect_in(attach_refused(jvm, "name=odd,log=odd"), "leave log= out");
    expect_in(attach_refused(jvm, "name=second"), "already running");
    expect_in(attach_refused(jvm, "stop,name=fourth"), "other recordings: default, second, third");
    expect_in(attach(jvm, "status,name=second"), "threads: 4 matching of ");
    let_time_pass(200 * NS_PER_MS);
    struct range first_length = time_between(first, ask(jvm, "stop"));
    struct range third_length = time_between(third, ask(jvm, "stop,name=third"));
    expect_in(attach_refused(jvm, "stop"), "no recording is running under the name default");
    attach(jvm,
           "filter=^b-,interval=2ms,duration=100ms,file=fourth.collapsed"); /* reuses the first one's slot */
    await_file("fourth.collapsed");
    struct range second_length = time_between(second, ask(jvm, "stop,name=second"));
    ck_assert_int_eq(timer_thread_count(jvm), 0);

    struct folded *profile = folded_read("first.collapsed", 2);
    expect_owners(profile, "[a-*] [c-*]");
    expect_time(profile, "a-*", 2, first_length);
    expect_time(profile, "c-*", 1, first_length);
    profile = folded_read("second.collapsed", 2);
    expect_owners(profile, "[b-1] [b-2] [b-3] [c-1]");
    expect_time(profile, "b-2", 1, second_length);
    expect_time(profile, "c-1", 1, second_length);
    profile = folded_read("third.collapsed", 5);
    expect_time(profile, "a-*", 2, third_length);
    expect_time(profile, "VM Thread (native)", 1, third_length);
    profile = folded_read("fourth.collapsed", 2);
    expect_owners(profile, "[b-*]");
    ck_assert_int_eq(ticks_of(profile, "b-*", NULL), 3 * 50);
    jvm_finish(jvm);
}
END_TEST

START_TEST(an_owner_is_inside_one_filter_and_outside_another)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Locks.standStill");
    attach(jvm, "name=wide,filter=thin,interval=2ms,file=wide.txt");
    attach(jvm, "filter=w-thin,interval=2ms,duration=100ms,file=narrow.txt");
    await_file("narrow.txt");
    for (int i = 1; i < 16; i++)
        attach(jvm, "name=n%d,filter=thin,interval=2ms,format=summary", i);
    expect_in(attach_refused(jvm, "name=more,file=more.txt"), "16 recordings are running");
    jvm_finish(jvm);
    expect_in(read_file("narrow.txt"), "held by thin-* (outside the filter) in Locks.nap");
    expect_in(read_file("wide.txt"), "held by thin-* in Locks.nap");
    ck_assert_str_eq(run("ls wallprof-*-n*.txt | wc -l"), "15\n");
}
END_TEST

START_TEST(each_tick_is_in_just_one_file_of_a_loop)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park p-still 3");
    jvm_call(jvm, "Pools.spin p-busy 1");
    jvm_call(jvm, "Pools.wander p-moving 2");
    attach(jvm, "filter=^p-,interval=2ms,loop=100ms,duration=1550ms,file=%%n.collapsed,file=%%n.pb.gz");
    expect_in(attach_refused(jvm, "dump"), "give dump a file=");
    expect_in(attach(jvm, "dump,last=1h,file=dumped.folded"), "with loop, start it with keep too");
    while (!strstr(attach(jvm, "status"), "state: idle"))
        let_time_pass(50 * NS_PER_MS);
    run("cat 0*.collapsed >all.folded");
    struct folded *all = folded_read("all.folded", 2);
    ck_assert_int_eq(ticks_of(all, "p-still-*", NULL), 3 * 775);
    ck_assert_int_eq(ticks_of(all, "p-busy-*", NULL), 775);
    ck_assert_int_eq(ticks_of(all, "p-moving-*", NULL), 2 * 775);
    ck_assert_int_eq(ticks_of(folded_read("000000.collapsed", 2), "p-still-*", NULL), 3 * 50);
    expect_in(run("go tool pprof -comments 000000.pb.gz"), "ticks: 50\n");
    attach(jvm, "filter=^p-still,loop=100ms,duration=50ms,file=%%n.collapsed");
    await_file("000000+1.collapsed");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_period_that_cannot_be_written_costs_only_its_file)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park still 1");
    run("mkdir out");
    attach(jvm, "filter=^still,loop=50ms,file=out/%%n.collapsed");
    await_file("out/000000.collapsed");
    /* As on a full disk, the file can be made but not filled. */
    run("prlimit --pid %d --fsize=0:", jvm->child.pid);
    let_time_pass(300 * NS_PER_MS);
    run("prlimit --pid %d --fsize=unlimited:", jvm->child.pid);
    run("mv out gone");
    while (!strstr(jvm_stderr(), "that period's file is lost, and the recording goes on"))
        let_time_pass(20 * NS_PER_MS);
    run("mkdir out");
    while (!*run("ls out"))
        let_time_pass(20 * NS_PER_MS);
    attach(jvm, "stop");
    ck_assert_str_eq(run("find out gone -type f -empty -name '*.collapsed'"), "");
    jvm_finish(jvm);
}
END_TEST

START_TEST(only_the_latest_time_is_kept_and_a_part_can_be_dumped)
{
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = _i ? "filter=^k-,interval=2ms,keep=800ms,loop=70ms,file=%n.txt"
                                               : "filter=^k-,interval=2ms,keep=800ms,file=a.txt"});
    jvm_call(jvm, "Pools.park k-still 2");
    jvm_call(jvm, "Pools.parkBriefly k-early 200");
    let_time_pass(1300 * NS_PER_MS);
    jvm_call(jvm, "Pools.parkBriefly k-late 100");
    attach(jvm, "dump,file=kept.collapsed,file=kept.pb.gz");
    let_time_pass(500 * NS_PER_MS);
    attach(jvm, "dump,last=300ms,file=last.collapsed");

    /* Whole buckets of 50 ticks. */
    struct folded *kept = folded_read("kept.collapsed", 2);
    int64_t ticks = number_after(run("go tool pprof -comments kept.pb.gz"), "\nticks: ");
    ck_assert(ticks >= 400 && ticks < 450);
    ck_assert_int_eq(ticks_of(kept, "k-still-*", NULL), 2 * ticks);
    expect_owners(kept, "[k-late] [k-still-*]");
    struct folded *last = folded_read("last.collapsed", 2);
    expect_owners(last, "[k-still-*]");
    ticks = ticks_of(last, NULL, NULL) / 2;
    ck_assert(ticks >= 150 && ticks < 200);
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_sampler_recovers_from_stacks_that_did_not_fit)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.parkApart deep 400 1000"); /* more than the sampler keeps for so small a profile */
    attach(jvm, "filter=^deep,memlimit=64k,file=small.collapsed");
    let_time_pass(100 * NS_PER_MS);
    attach(jvm, "name=large,filter=^deep,duration=200ms,depth=2048,file=large.txt");
    await_file("large.txt");
    expect_in(read_file("large.txt"), "100% of the time has a stack");
    expect_in(attach(jvm, "stop"), "reached memlimit");
    jvm_finish(jvm);
}
END_TEST

static int periods;

static void churn_for_200_periods(struct jvm *jvm)
{
    periods += 1000 / LEAK_ROUNDS;
    jvm_call(jvm, "Churn.start");
    jvm_call(jvm, "Churn.await 1000");
    jvm_call(jvm, "Churn.stop");
    jvm_call(jvm, "Addons.visitNew 40");
    await_file(text_of("%06d.collapsed", periods));
}

START_TEST(memory_stays_flat_over_a_thousand_periods)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = STEADY_MEMORY_FLAGS});
    jvm_call(jvm, "Pools.wander moving 4");
    attach(jvm, "interval=1ms,threads,loop=10ms,keep=100ms,file=%%n.collapsed");
    /* If the stacks of past periods were kept, one round would take megabytes. */
    expect_flat(jvm, churn_for_200_periods,
                (int64_t[RESOURCE_COUNT]){[MALLOC_BYTES] = 400 * KB,
                                          [RESIDENT_BYTES] = 1024 * KB,
                                          [HEAP_BYTES] = 64 * KB,
                                          [CODE_BYTES] = 32 * KB,
                                          [OPEN_FILES] = 1,
                                          [THREADS] = 0});
    expect_in(read_file(text_of("%06d.collapsed", periods)), ";Pools.descend;");
    jvm_finish(jvm);
}
END_TEST

Suite *always_on_suite(void)
{
    Suite *suite = suite_create("always_on");
    add_test(suite, recordings_overlap_each_with_its_own_filter);
    add_test(suite, an_owner_is_inside_one_filter_and_outside_another);
    add_test(suite, each_tick_is_in_just_one_file_of_a_loop);
    add_test(suite, a_period_that_cannot_be_written_costs_only_its_file);
    add_loop_test(suite, only_the_latest_time_is_kept_and_a_part_can_be_dumped, 2);
    add_test(suite, the_sampler_recovers_from_stacks_that_did_not_fit);
    add_test(suite, memory_stays_flat_over_a_thousand_periods);
    return suite;
}
