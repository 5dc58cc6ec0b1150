/* Files of other profilers: each gives the result of the plainest file, or a message that names the cause. */
#include <stdio.h>
#include <stdlib.h>

#include "input/read.h"
#include "profile/model.h"
#include "tests/unit/support/recordings.h"

#define PLAIN_STACK "java.util.concurrent.ThreadPoolExecutor.getTask;sun.misc.Unsafe.park;Parker::park"
#define SLASHED_STACK "java/util/concurrent/ThreadPoolExecutor.getTask;sun/misc/Unsafe.park;Parker::park"

static struct error err;

static struct profile *load_text(const char *text)
{
    save_bytes("in", text, strlen(text));
    return load("in");
}

static struct sample first_sample(const struct profile *profile)
{
    struct sample sample;
    ck_assert(profile_next_sample(profile, &(size_t){0}, &sample));
    return sample;
}

static void assert_is_idle_worker(const struct profile *profile)
{
    assert_collapsed(profile, "[web-1];" PLAIN_STACK " 3\n");
    struct sample sample = first_sample(profile);
    ck_assert_str_eq(sample.labels.pool, "web-*");
    ck_assert(sample.labels.idle);
    ck_assert_int_eq(profile_times(profile).interval_ns, TICK_NS);
}

static const char *const spellings[] = {
    "[web-1 tid=7];" SLASHED_STACK " 3",
    "[web-1 tid=7];" PLAIN_STACK " 3.00",
    "[web-1 tid=7];" SLASHED_STACK " 30000000",
    "[SCHED_OTHER];[web-1 tid=7];" SLASHED_STACK " 3",
    "[CPU-12];[SCHED_BATCH];[web-1 tid=7];" SLASHED_STACK " 3",
    "[CPU-0];[web-1 tid=7];" SLASHED_STACK " 3",
    "[web-1 "
    "tid=7];java/util/concurrent/ThreadPoolExecutor.getTask:1070_[j];sun/misc/Unsafe.park_[0];Parker::park 3",
    "[web-1 "
    "tid=7];java/util/concurrent/ThreadPoolExecutor.getTask()Ljava/lang/Runnable|;sun/misc/Unsafe.park(ZJ)V;"
    "libjvm.so`Parker::park(bool, long) 3",
    "[web-1 tid=7];java.util.concurrent.ThreadPoolExecutor.getTask(ThreadPoolExecutor.java:1070);"
    "sun.misc.Unsafe.park(boolean, long):-1;Parker::park 3",
};

START_TEST(each_spelling_gives_the_same_profile)
{
    struct profile *profile = load_text(spellings[_i]);
    assert_is_idle_worker(profile);
    profile_free(profile);
}
END_TEST

START_TEST(lines_and_libraries_are_kept)
{
    struct profile *profile = load_text("java/lang/Thread.run:840_[j];libc.so.6`read@@GLIBC_2.2.5 1");
    const struct node *leaf = node_at(profile, first_sample(profile).stack);
    ck_assert_str_eq(strings_text(&profile->tree.names, frame_at(profile, leaf->frame)->file), "libc.so.6");
    ck_assert_uint_eq(frame_at(profile, node_at(profile, leaf->parent)->frame)->line, 840);
    assert_collapsed(profile, "[all];java.lang.Thread.run;read 1\n");
    profile_free(profile);
}
END_TEST

static const struct {
    const char *line;
    bool idle;
    enum thread_state state;
} native_stacks[] = {
    {"thread_native_entry;VMThread::run;___pthread_cond_timedwait;futex_wait_[k] 1", true, STATE_UNKNOWN},
    {"thread_native_entry;WorkerThread::run;__new_sem_wait_slow64.constprop.0 1", true, STATE_UNKNOWN},
    {"thread_native_entry;AttachListener::dequeue;__GI___libc_accept 1", true, STATE_UNKNOWN},
    {"/lib/libc.so.6;/jdk/lib/server/libjvm.so;/lib/libc.so.6 1", true, STATE_UNKNOWN},
    {"main;JLI_Launch;/jdk/lib/libjli.so 1", true, STATE_UNKNOWN},
    {"/lib/libc.so.6;/jdk/lib/server/libjvm.so 1", false, STATE_UNKNOWN},
    {"thread_native_entry;WorkerThread::run;G1ParScanThreadState::trim_queue 1", false, STATE_UNKNOWN},
    {"thread_native_entry;Store::flush;fdatasync 1", false, STATE_UNKNOWN},
    {"thread_native_entry;[unknown_Java];pthread_cond_wait 1", false, STATE_UNKNOWN},
    {"java/lang/Thread.run;a/Db.query;pthread_cond_wait 1", false, STATE_UNKNOWN},
    {"java/lang/Thread.run;a/Db.query;__libc_recv 1", false, STATE_IO},
    {"java/lang/Thread.run;read;a/Db.callback 1", false, STATE_UNKNOWN},
    {"java/lang/Thread.run;ObjectMonitor::enter;pthread_cond_wait 1", false, STATE_BLOCKED},
    {"main;serve;pthread_cond_wait 1", false, STATE_UNKNOWN}, /* not a JVM */
};

START_TEST(only_waiting_threads_without_java_code_are_idle)
{
    struct profile *profile = load_text(native_stacks[_i].line);
    struct sample sample = first_sample(profile);
    ck_assert_int_eq(sample.labels.idle, native_stacks[_i].idle);
    ck_assert_int_eq(sample.labels.state, native_stacks[_i].state);
    profile_free(profile);
}
END_TEST

START_TEST(classes_without_packages_get_a_note)
{
    struct profile *profile = load_text("Thread.run;ThreadPoolExecutor.getTask;Unsafe.park 3");
    ck_assert_uint_eq(profile->comment_count, 1);
    assert_contains(profile->comments[0].text, "record without -s");
    profile_free(profile);
}
END_TEST

START_TEST(totals_keep_their_time_at_any_interval)
{
    struct profile *profile = load_text("a 15000000\nb 5000000\n");
    ck_assert_int_eq(profile_times(profile).interval_ns, 5 * NS_PER_MS);
    assert_collapsed(profile, "[all];a 3\n[all];b 1\n");
    assert_contains(profile->comments[0].text, "read as nanoseconds");
    profile_free(profile);
}
END_TEST

static const struct {
    const char *text;
    const char *cause;
} refusals[] = {
    {"a;b 10 20\na;c 0 7\n", "two counts"},
    {"a;b 10\na;c 0.25\n", "line 2: the count 0.25 is not a whole number"},
    {"a;b 1e3\n", "the count 1e3 is not a whole number"},
    {"[web-1 tid=7];a 1003450981\n", "record without --total"},
    {"<!DOCTYPE html>\n", "flame graph"},
};

START_TEST(a_refusal_names_its_cause)
{
    save_bytes("in", refusals[_i].text, strlen(refusals[_i].text));
    ck_assert_ptr_null(profile_read("in", TICK_NS, &err));
    assert_contains(err.message, refusals[_i].cause);
}
END_TEST

START_TEST(a_frame_may_end_in_a_number)
{
    struct profile *profile = load_text("a;step 1 20\na;c 7\n");
    assert_collapsed(profile, "[all];a;c 7\n[all];a;step 1 20\n");
    profile_free(profile);
}
END_TEST

/* Writes a pprof file with one sample of the given type, no period, and its thread in the label "thread". */
static void save_foreign_pprof(const char *type)
{
    const char *const strings[] = {"",
                                   type,
                                   "count",
                                   "thread",
                                   "[web-1 tid=7]",
                                   "Parker::park",
                                   "sun/misc/Unsafe.park",
                                   "java/util/concurrent/ThreadPoolExecutor.getTask"};
    FILE *file = fopen("in", "w");
    fputs("\x0a\x04\x08\x01\x10\x02", file);                                     /* the sample type */
    fputs("\x12\x0d\x0a\x03\x01\x02\x03\x10\x03\x1a\x04\x08\x03\x10\x04", file); /* the sample */
    for (int id = 1; id <= 3; id++) {
        fprintf(file, "\x22\x06\x08%c\x22\x02\x08%c", id, id); /* a location */
        fprintf(file, "\x2a\x04\x08%c\x10%c", id, 4 + id);     /* its function */
    }
    for (int i = 0; i < COUNT_OF(strings); i++)
        fprintf(file, "\x32%c%s", (int)strlen(strings[i]), strings[i]);
    ck_assert_int_eq(fclose(file), 0);
}

START_TEST(a_pprof_of_counts_gives_the_same_profile)
{
    save_foreign_pprof("cpu");
    struct profile *profile = load("in");
    assert_is_idle_worker(profile);
    assert_contains(profile->comments[0].text, "taken as 10 ms");
    profile_free(profile);

    save_foreign_pprof("allocations");
    ck_assert_ptr_null(profile_read("in", TICK_NS, &err));
    assert_contains(err.message, "allocations/count");
}
END_TEST

START_TEST(generated_names_in_our_earlier_files_lose_their_ids)
{
    struct profile *profile = new_profile(1 << 20);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, TICK_NS});
    struct profile_labels labels = {
        .pool = "main", .state = STATE_BLOCKED, .lock.type = "jdk.proxy2.$Proxy4"};
    profile_add(profile, &labels, push_frames(profile, "jdk.proxy2.$Proxy4.find LibZ.so+0x1f000"), 1);
    profile_add(profile, &labels, push_frames(profile, "jdk.proxy1.$Proxy9.find LibZ.so+0x1f000"), 2);
    save(profile, "a.pb.gz");
    profile_free(profile);
    profile = load("a.pb.gz");
    assert_collapsed(profile, "[main];jdk.proxy.$Proxy.find;LibZ.so+0x1f000 3\n");
    ck_assert_str_eq(first_sample(profile).labels.lock.type, "jdk.proxy.$Proxy");
    profile_free(profile);
}
END_TEST

START_TEST(so_do_generated_classes_in_lower_case)
{
    struct profile *profile = new_profile(1 << 20);
    profile_set_times(profile, &(struct profile_times){TICK_NS, START_NS, TICK_NS});
    const char *frames =
        "script17000000000001234.run org.apache.derby.exe.ac89e800c0x01a2xc300xb7aex000017668ed80.e0";
    add_ticks(profile, "main", NULL, push_frames(profile, frames), 1);
    save(profile, "a.pb.gz");
    profile_free(profile);
    profile = load("a.pb.gz");
    assert_collapsed(profile, "[main];script.run;org.apache.derby.exe.ac.e0 1\n");
    profile_free(profile);
}
END_TEST

static Suite *foreign_suite(void)
{
    TCase *tests = tcase_create("foreign");
    tcase_add_checked_fixture(tests, enter_scratch_directory, leave_scratch_directory);
    tcase_add_loop_test(tests, each_spelling_gives_the_same_profile, 0, COUNT_OF(spellings));
    tcase_add_test(tests, lines_and_libraries_are_kept);
    tcase_add_loop_test(tests, only_waiting_threads_without_java_code_are_idle, 0, COUNT_OF(native_stacks));
    tcase_add_test(tests, classes_without_packages_get_a_note);
    tcase_add_test(tests, totals_keep_their_time_at_any_interval);
    tcase_add_loop_test(tests, a_refusal_names_its_cause, 0, COUNT_OF(refusals));
    tcase_add_test(tests, so_do_generated_classes_in_lower_case);
    tcase_add_test(tests, a_frame_may_end_in_a_number);
    tcase_add_test(tests, a_pprof_of_counts_gives_the_same_profile);
    tcase_add_test(tests, generated_names_in_our_earlier_files_lose_their_ids);
    Suite *suite = suite_create("foreign");
    suite_add_tcase(suite, tests);
    return suite;
}

__attribute__((constructor)) static void register_suite(void)
{
    suite_register(foreign_suite);
}
