/* Requests that come as option strings, by attaching or at launch, and the JVM's exit. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/unit/agent/fakes/control_fixture.h"
#include "tests/unit/agent/fakes/fake_jvm.h"
#include "tests/unit/agent/fakes/fake_process.h"
#include "tests/unit/support/fixtures.h"
#include "tests/unit/support/oom_inject.h"

#define START "start,filter=^in,interval=1ms"

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

START_TEST(start_status_dump_and_stop)
{
    expect_done("status", "state: idle");
    ck_assert(!fake_is_connected());
    expect_done(START ",file=own.pprof", "recording 2 of 3 threads every 1 ms\n");
    expect_done("status", "state: recording\nname: default\n");
    assert_contains(last_reply(), "threads: 2 matching of 3\n");

    record_for_ms(10);
    expect_done("dump,file=dump.pprof,file=dump.collapsed", "wrote dump.pprof\nwrote dump.collapsed\n");
    int64_t dumped_ms = expect_whole_file_ms("dump.pprof", 2);
    ck_assert_int_ge(dumped_ms, 10);
    char *stacks = read_text("dump.collapsed");
    char expected[32];
    snprintf(expected, sizeof expected, ";m2 %d\n", (int)dumped_ms);
    assert_contains(stacks, expected);
    ck_assert_ptr_null(strstr(stacks, "m3"));
    free(stacks);
    ck_assert(!exists("own.pprof"));

    record_for_ms(10);
    expect_done("stop", "wrote own.pprof\n");
    ck_assert_int_ge(expect_whole_file_ms("own.pprof", 2), dumped_ms + 10);
    expect_refused("stop", "error: no recording is running\n");
}
END_TEST

START_TEST(a_bad_request_leaves_the_recording_running)
{
    expect_done(START ",file=own.pprof", "recording");
    expect_refused("start,colour=red", "colour");
    expect_refused(START, "already running");
    expect_refused(START ",name=other,file=missing/a.pprof", "missing/a.pprof");
    expect_refused(START ",name=other,log=other.log", "another recording has the log");
    expect_refused("dump,file=missing/a.pprof", "missing/a.pprof");
    expect_refused("stop,file=missing/a.pprof", "missing/a.pprof");
    expect_refused("stop,name=other", "under the name other; give name=default\nother recordings: default\n");
    expect_done("status", "state: recording");
    expect_done("stop", "wrote own.pprof");
    expect_whole_file_ms("own.pprof", 2);
}
END_TEST

START_TEST(a_start_that_the_jvm_refuses_can_be_repeated)
{
    if (_i == 0)
        fake_refuses_init = true;
    else
        fake_refuses_attach = true;
    expect_refused(START, "error: refused\n");
    expect_done(START ",file=own.pprof", "recording 2 of 3");
    expect_done("stop", "wrote own.pprof");
}
END_TEST

START_TEST(named_recordings_are_independent)
{
    expect_done(START ",name=a,file=a.pprof", "recording 2 of 3");
    expect_done("start,filter=^out,interval=1ms,name=b,file=b.pprof", "recording 1 of 3");
    expect_done("start,filter=^none,name=c,file=c.pprof", "no thread matched the filter; the pools are:\n");
    expect_done("status", "state: recording\nname: a\n");
    expect_done("status", "\nother recordings: b, c\n");
    expect_done("status,name=d", "state: idle\nother recordings: a, b, c\n");
    expect_refused("dump", "under the name default; name one, as in name=a\nother recordings: a, b, c\n");
    expect_done("stop,name=c", "2 in-*");
    record_for_ms(10);
    expect_done("stop,name=a", "wrote a.pprof");
    expect_done("status,name=b", "state: recording\nname: b\n");
    expect_done("stop,name=b", "wrote b.pprof");
    ck_assert_int_ge(expect_whole_file_ms("a.pprof", 2), 10);
    ck_assert_int_ge(expect_whole_file_ms("b.pprof", 1), 10);
}
END_TEST

static void expect_one_list_of_pools(const char *text)
{
    assert_contains(text, "\n  2 in-*");
    ck_assert_ptr_null(strstr(strstr(text, "\n  2 in-*") + 1, "\n  2 in-*"));
    assert_contains(text, "the pools are listed above\n");
}

START_TEST(the_pools_are_listed_once)
{
    char options[] = "start,filter=^none,duration=10ms,file=a.pprof,log=log";
    ck_assert_int_eq(Agent_OnAttach(NULL, options, NULL), 0);
    await_text("log", "wrote a.pprof");
    await_no_agent_threads();
    char *log = read_text("log");
    expect_one_list_of_pools(log);
    free(log);

    expect_done("start,filter=^none,loop=1h,file=%n.pprof", "the pools are:");
    expect_done("stop,file=b.pprof", "wrote 000000.pprof");
    expect_one_list_of_pools(last_reply());
}
END_TEST

START_TEST(a_duration_ends_the_recording)
{
    expect_done(START ",duration=100ms,file=own.pprof,log=log", "recording");
    await_text("log", "wrote own.pprof");
    ck_assert_int_eq(expect_whole_file_ms("own.pprof", 2), 100);
}
END_TEST

START_TEST(a_loop_writes_each_period_and_replaces_no_file)
{
    ck_assert_int_eq(symlink("elsewhere", "000001.pprof"), 0);
    expect_done(START ",loop=100ms,duration=250ms,file=%n.pprof,log=log", "recording");
    await_text("log", "wrote ");
    ck_assert_int_eq(expect_whole_file_ms("000000.pprof", 2), 100);
    int64_t rest_ms = expect_whole_file_ms("000001+1.pprof", 2);
    if (exists("000002.pprof")) /* the second period takes all the rest if the service thread is late */
        rest_ms += expect_whole_file_ms("000002.pprof", 2);
    ck_assert_int_eq(rest_ms, 150);
}
END_TEST

START_TEST(a_profile_that_cannot_be_written_is_kept)
{
    ck_assert_int_eq(mkdir("folder", 0700), 0);
    expect_done(START ",file=folder/own.pprof", "recording");
    record_for_ms(10);
    ck_assert_int_eq(rmdir("folder"), 0);
    expect_refused("stop", "the profile is kept");
    expect_done("status", "state: stopped, not written");
    expect_refused(START, "not written yet");
    expect_done("stop,file=other.pprof", "wrote other.pprof");
    ck_assert_int_ge(expect_whole_file_ms("other.pprof", 2), 10);
}
END_TEST

START_TEST(a_stop_gets_through_to_a_recording_that_is_always_behind)
{
    expect_done(START ",loop=10ms,file=%n.collapsed", "recording");
    fake_poll_ns = 60 * NS_PER_MS;
    for (int i = 0; i < 3; i++) {
        sleep_ns(fake_poll_ns);
        expect_done("status", "state: recording");
    }
    expect_done("stop", "wrote");
}
END_TEST

static void expect_done_or_out_of_memory(const char *options, long successes)
{
    if (attach_with(options) || strstr(last_reply(), "memory"))
        return;
    if (strstr(last_reply(), "no recording is running"))
        await_text("log", "memory ran out, so the recording ended early");
    else if (!*last_reply()) /* the allocation failed before reply= was read */
        await_text("log", "memory");
    else
        ck_abort_msg("%s after %ld allocations: %.1000s", options, successes, last_reply());
}

/* Only allocations on the requesting thread fail. ASan and the fixture find what a failure leaks. */
START_TEST(a_failed_allocation_is_reported_and_leaks_nothing)
{
    long successes = 0;
    for (bool has_failed = true; has_failed; successes += SWEEP_STRIDE) {
        ck_assert_int_eq(truncate("log", 0), 0);
        fail_allocation_after(successes);
        expect_done_or_out_of_memory(START ",file=own.collapsed,log=log", successes);
        if (strstr(last_reply(), "recording 2 of 3")) {
            expect_done_or_out_of_memory("status", successes);
            expect_done_or_out_of_memory("stop", successes);
        }
        has_failed = allocation_failed();
        attach_with("stop");
        expect_done("status", "state: idle");
    }
    ck_assert_int_gt(successes, 50);
}
END_TEST

static bool load_with(const char *options)
{
    /* The agent replaces environ, and on purpose never frees the earlier array. That is no leak to report. */
    static char **volatile environments[8];
    static int count;
    environments[count++] = environ;
    (void)environments[0];
    char text[256];
    snprintf(text, sizeof text, "%s", options);
    return Agent_OnLoad(NULL, text, NULL) == 0;
}

START_TEST(recordings_at_launch_get_their_own_names_and_files)
{
    ck_assert(!load_with("stop"));
    ck_assert(!load_with(START ",file=missing/a.pprof"));
    ck_assert(load_with(START ",file=a.pprof,log=log"));
    ck_assert(load_with(START ",file=a.pprof,log=log")); /* a repetition, which is ignored */
    ck_assert(load_with("start,filter=^out,interval=1ms,file=a.pprof,reply=launch"));
    expect_done("status", "state: idle");
    fake_send_started();
    await_text("log", "recording 2 of 3");
    await_text("launch", "recording 1 of 3");
    expect_done("status", "other recordings: default-2\n");
    record_for_ms(10);
    expect_done("stop", "wrote a.pprof");
    ck_assert_int_ge(expect_whole_file_ms("a.pprof", 2), 10);
    char second[32];
    snprintf(second, sizeof second, "a-%d.pprof", getpid());
    expect_done("stop,name=default-2", second);
    ck_assert_int_ge(expect_whole_file_ms(second, 1), 10);
    allow_open_fds(2); /* the claims of the two files last as long as the process */
}
END_TEST

START_TEST(the_exit_writes_all_recordings_and_refuses_later_requests)
{
    expect_done(START ",file=a.pprof,log=log", "recording");
    expect_done("start,filter=^out,interval=1ms,name=b,file=b.pprof", "recording");
    record_for_ms(10);
    exit_jvm();
    ck_assert_int_ge(expect_whole_file_ms("a.pprof", 2), 10);
    ck_assert_int_ge(expect_whole_file_ms("b.pprof", 1), 10);
    expect_refused(START ",name=late", "error: the JVM is exiting\n");
}
END_TEST

START_TEST(the_exit_writes_while_a_halting_jvm_blocks_the_service_thread)
{
    expect_done(START ",file=a.pprof,log=log", "recording");
    record_for_ms(10);
    fake_halt();
    exit_jvm();
    ck_assert_int_ge(expect_whole_file_ms("a.pprof", 2), 10);
}
END_TEST

static Suite *control_suite(void)
{
    TCase *tests = tcase_create("option strings");
    tcase_add_checked_fixture(tests, control_fixture_open, control_fixture_close);
    tcase_add_test(tests, start_status_dump_and_stop);
    tcase_add_test(tests, a_bad_request_leaves_the_recording_running);
    tcase_add_loop_test(tests, a_start_that_the_jvm_refuses_can_be_repeated, 0, 2);
    tcase_add_test(tests, named_recordings_are_independent);
    tcase_add_test(tests, the_pools_are_listed_once);
    tcase_add_test(tests, a_duration_ends_the_recording);
    tcase_add_test(tests, a_loop_writes_each_period_and_replaces_no_file);
    tcase_add_test(tests, a_profile_that_cannot_be_written_is_kept);
    tcase_add_test(tests, a_stop_gets_through_to_a_recording_that_is_always_behind);
    tcase_add_test(tests, a_failed_allocation_is_reported_and_leaks_nothing);
    tcase_add_test(tests, recordings_at_launch_get_their_own_names_and_files);
    tcase_add_test(tests, the_exit_writes_all_recordings_and_refuses_later_requests);
    tcase_add_test(tests, the_exit_writes_while_a_halting_jvm_blocks_the_service_thread);
    Suite *suite = suite_create("control");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(control_suite);
}
