/* What a recording adds to the JVM's resident memory, by the kernel's count and with malloc's default arenas.
 */
#include <inttypes.h>
#include <string.h>

#include "tests/jvm/suites.h"

enum { LIMIT_KB = 16 << 10, WANDERERS = 40 };

static int64_t status_kb(const struct jvm *jvm, const char *field)
{
    return number_after(run("cat /proc/%d/status", jvm->child.pid), text_of("\n%s:", field));
}

static struct jvm *launch_steady(void)
{
    return jvm_launch((struct launch){.flags = STEADY_MEMORY_FLAGS " -XX:+StartAttachListener"});
}

/* Each of these threads has a new stack every few milliseconds. */
static struct jvm *launch_wanderers(void)
{
    struct jvm *jvm = launch_steady();
    jvm_call(jvm, "Pools.wander lost %d", WANDERERS);
    return jvm;
}

static void await_full_profile(struct jvm *jvm)
{
    while (!strstr(attach(jvm, "status"), "the profile reached memlimit"))
        let_time_pass(100 * NS_PER_MS);
}

static const struct {
    const char *start;
    const char *dump;
    bool is_whole; /* so the last file has all of the time */
} cases[] = {
    {"", "", true},
    {",threads,native", ",last=1h", true},
    {",keep=3s", "", false},
    {",loop=2s,file=%n.html", "", false},
};

START_TEST(memlimit_bounds_a_full_recording_and_its_writing)
{
    struct jvm *jvm = launch_wanderers();
    int64_t before_kb = status_kb(jvm, "VmRSS");
    attach(jvm, "filter=^lost,interval=1ms,memlimit=%dk%s", LIMIT_KB, cases[_i].start);
    struct moment start = jvm->last;
    if (cases[_i].is_whole)
        await_full_profile(jvm);
    else
        let_time_pass(3500 * NS_PER_MS); /* for all chunks to fill, or a period to be written */
    ck_assert_int_eq(number_after(attach(jvm, "status"), "\nmemory bound: "), LIMIT_KB);
    attach(jvm, "dump,file=a.pb.gz,file=a.html,file=a.txt%s", cases[_i].dump);
    attach(jvm, "stop,file=a.collapsed");
    struct moment end = jvm->last;

    int64_t added_kb = status_kb(jvm, "VmHWM") - before_kb;
    printf("  memlimit=%dk%s: at most %" PRId64 " KB more were resident\n", LIMIT_KB, cases[_i].start,
           added_kb);
    fflush(stdout);
    ck_assert_int_le(added_kb, LIMIT_KB);
    if (cases[_i].is_whole) {
        expect_in(read_file("a.html"), "\"timeline\":");
        ck_assert_int_gt(added_kb, LIMIT_KB / 2);
        expect_time(folded_read("a.collapsed", 1), NULL, WANDERERS, time_between(start, end));
    }
    jvm_finish(jvm);
}
END_TEST

static const char *const growing_cases[] = {"", ",keep=1h,loop=1s,file=%n.pb.gz"};

/* A new thread's stack is the JVM's own memory, and would hide ours. So the threads start before the
 * recording, and enter the filter by a rename. Only then does the agent pay for sampling them. */
START_TEST(a_full_profile_gives_memory_back_to_new_threads)
{
    struct jvm *jvm = launch_steady();
    jvm_call(jvm, "Pools.parkDeep lost-steady 3");
    jvm_call(jvm, "Pools.park first 4000");
    jvm_call(jvm, "Pools.rename first second"); /* the memory to compile this is the JVM's own too */
    jvm_call(jvm, "Pools.rename second spare");
    jvm_call(jvm, "Pools.wander lost %d", WANDERERS);
    int64_t before_kb = status_kb(jvm, "VmRSS");
    attach(jvm, "filter=^lost,interval=4ms,memlimit=%dk%s", LIMIT_KB, growing_cases[_i]);
    struct moment start = jvm->last;
    await_full_profile(jvm);
    int64_t overhead_kb = number_after(attach(jvm, "status"), "\nmemory overhead: ");
    jvm_call(jvm, "Pools.rename spare lost-new");
    char *status = NULL;
    do {
        status = attach(jvm, "status");
        ck_assert_int_eq(number_after(status, "\nmemory bound: "), LIMIT_KB);
    } while (number_after(status, "\nthreads: ") < WANDERERS + 4001 ||
             number_after(status, "\nmemory overhead: ") < overhead_kb + 3000);
    attach(jvm, "stop,file=a.pb.gz,file=a.html,file=a.txt,file=a.collapsed");
    struct moment end = jvm->last;
    ck_assert_int_le(status_kb(jvm, "VmHWM") - before_kb, LIMIT_KB);
    struct folded *profile = folded_read("a.collapsed", 4);
    if (_i == 0) {
        expect_time(profile, "lost-*", WANDERERS, time_between(start, end));
        expect_always_in(profile, "lost-steady-*", ";Threads.nest;");
    }
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_limit_that_is_too_low_is_replaced_by_a_true_one)
{
    struct jvm *jvm = launch_wanderers();
    jvm_call(jvm, "Pools.park lost-many 1000");
    int64_t before_kb = status_kb(jvm, "VmRSS");
    expect_in(attach(jvm, "filter=^lost,interval=1ms,memlimit=64k,file=a.pb.gz,file=a.txt"), "is raised to");
    await_full_profile(jvm);
    let_time_pass(200 * NS_PER_MS);
    int64_t bound_kb = number_after(attach(jvm, "status"), "\nmemory bound: ");
    attach(jvm, "stop");
    ck_assert_int_le(status_kb(jvm, "VmHWM") - before_kb, bound_kb);
    ck_assert_int_le(bound_kb, 8 << 10);
    expect_in(read_file("a.txt"), "note: memlimit is less than");
    jvm_finish(jvm);
}
END_TEST

START_TEST(many_threads_do_not_crowd_their_stacks_out_of_a_small_limit)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park many 2000");
    attach(jvm, "filter=^many,threads,memlimit=1m,file=a.collapsed");
    let_time_pass(300 * NS_PER_MS);
    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 1);
    ck_assert_int_gt(ticks_of(profile, NULL, NULL), 2000);
    ck_assert_int_eq(ticks_of(profile, NULL, ";[overflow];"), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_huge_limit_takes_no_memory_from_another_recording)
{
    struct jvm *jvm = launch_wanderers();
    attach(jvm, "name=huge,filter=^lost,memlimit=4g,file=huge.pb.gz");
    attach(jvm, "filter=^lost,file=a.pb.gz");
    ck_assert_int_le(number_after(attach(jvm, "status"), "\nmemory overhead: "), 16 << 10);
    jvm_finish(jvm);
}
END_TEST

START_TEST(memory_is_given_back_after_each_recording)
{
    struct jvm *jvm = launch_wanderers();
    int64_t before_kb = status_kb(jvm, "VmRSS");
    for (int i = 0; i < 3; i++) {
        attach(jvm, "filter=^lost,interval=1ms,memlimit=%dk,file=a.pb.gz", LIMIT_KB);
        await_full_profile(jvm);
        attach(jvm, "stop");
        ck_assert_int_le(status_kb(jvm, "VmRSS") - before_kb, 4 << 10);
    }
    jvm_finish(jvm);
}
END_TEST

Suite *memory_suite(void)
{
    Suite *suite = suite_create("memory");
    /* The wanderers of several JVMs would leave the samplers no CPU, and no profile would fill. */
    add_exclusive_test(suite, memlimit_bounds_a_full_recording_and_its_writing, COUNT_OF(cases));
    add_exclusive_test(suite, a_full_profile_gives_memory_back_to_new_threads, COUNT_OF(growing_cases));
    add_test(suite, a_limit_that_is_too_low_is_replaced_by_a_true_one);
    add_test(suite, many_threads_do_not_crowd_their_stacks_out_of_a_small_limit);
    add_test(suite, a_huge_limit_takes_no_memory_from_another_recording);
    add_exclusive_test(suite, memory_is_given_back_after_each_recording, 1);
    return suite;
}
