/* Requests that cannot be met say why, and change nothing. */
#include "tests/jvm/suites.h"

static const struct {
    const char *options;
    const char *answer_part;
} WRONG[] = {
    {"fliter=web", "filter"},
    {"interval=10", "interval"},
    {"filter=web(", "offset"},
    {"filter=*-exec-*", "glob"},
    {"depth=1,depth=2", "depth"},
    {"file=missing/a.collapsed", "missing/a.collapsed"},
    {"log=missing/messages", "missing/messages"},
    {"signal=11", "signal"},
};

START_TEST(wrong_options_stop_the_launch)
{
    expect_in(jvm_launch_refused(WRONG[_i].options), WRONG[_i].answer_part);
}
END_TEST

/* The first request fails too, after which a JVM tries to unload the library. */
START_TEST(wrong_options_leave_an_idle_jvm_idle)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    for (int i = 0; i < COUNT_OF(WRONG); i++)
        expect_in(attach_refused(jvm, WRONG[i].options), WRONG[i].answer_part);
    attach_refused(jvm, "stop");
    attach_refused(jvm, "dump");
    expect_in(attach(jvm, "status"), "state: idle");
    ck_assert_str_eq(run("ls"), "reply\nstderr\ntranscript\n");

    expect_in(attach(jvm, "filter=^main$,file=a.collapsed"), "recording 1 of ");
    jvm_finish(jvm);
    ck_assert(file_exists("a.collapsed"));
}
END_TEST

START_TEST(wrong_requests_leave_a_recording_alone)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park web 2");
    attach(jvm, "filter=^web-,interval=2ms,file=a.collapsed");
    struct moment start = jvm->last;

    for (int i = 0; i < COUNT_OF(WRONG); i++)
        attach_refused(jvm, WRONG[i].options);
    attach_refused(jvm, "start,filter=main,file=b.collapsed");
    attach_refused(jvm, "stop,filter=main");
    expect_in(attach_refused(jvm, "dump,file=missing/a.collapsed"), "missing/a.collapsed");
    expect_in(attach_refused(jvm, "stop,file=missing/a.collapsed"), "missing/a.collapsed");
    let_time_pass(100 * NS_PER_MS);

    attach(jvm, "stop");
    struct folded *profile = folded_read("a.collapsed", 2);
    expect_owners(profile, "[web-*]");
    expect_time(profile, "web-*", 2, time_between(start, jvm->last));
    jvm_finish(jvm);
    ck_assert(!file_exists("b.collapsed"));
}
END_TEST

START_TEST(a_failed_write_at_exit_keeps_the_exit_code)
{
    run("mkdir out");
    struct jvm *jvm = jvm_launch((struct launch){.agent = "file=out/a.collapsed,file=b.collapsed"});
    run("rmdir out");
    jvm_finish(jvm);
    expect_in(jvm_stderr(), "out/a.collapsed");
    expect_in(jvm_stderr(), "error: ");
    ck_assert(file_exists("b.collapsed"));
}
END_TEST

static void expect_pool_list(const char *answer)
{
    expect_in(answer, "no thread matched the filter; the pools are:\n");
    expect_in(answer, " 3 web-*\n");
    expect_in(answer, " 1 main\n");
    expect_not_in(answer, " wallprof\n");
}

START_TEST(a_filter_that_matches_nothing_lists_the_pools)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Pools.park web 3");
    expect_pool_list(attach(jvm, "filter=wbe,file=a.collapsed"));
    expect_pool_list(attach(jvm, "dump"));
    expect_pool_list(attach(jvm, "stop"));
    expect_owners(folded_read("a.collapsed", 10), "");
    jvm_finish(jvm);
}
END_TEST

Suite *errors_suite(void)
{
    Suite *suite = suite_create("errors");
    add_loop_test(suite, wrong_options_stop_the_launch, COUNT_OF(WRONG));
    add_test(suite, wrong_options_leave_an_idle_jvm_idle);
    add_test(suite, wrong_requests_leave_a_recording_alone);
    add_test(suite, a_failed_write_at_exit_keeps_the_exit_code);
    add_test(suite, a_filter_that_matches_nothing_lists_the_pools);
    return suite;
}
