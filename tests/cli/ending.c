/* The ways in which the recording of a running JVM ends. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/cli/command.h"
#include "tests/jvm/harness/attach.h"

static void gather_samples(void)
{
    let_time_pass(50 * NS_PER_MS);
}

START_TEST(a_signal_ends_early_and_keeps_the_profile)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    const int signals[] = {SIGINT, SIGTERM};
    for (int i = 0; i < COUNT_OF(signals); i++) {
        struct child command = recording("%d -d 1h -o %d.collapsed", jvm->child.pid, i);
        gather_samples();
        kill(command.pid, signals[i]);
        ended(&command, 0);
        ck_assert_int_gt(worker_ticks(text_of("%d.collapsed", i)), 0);
    }
    jvm_finish(jvm);
}
END_TEST

static bool is_ticking(const struct jvm *jvm)
{
    return outcome_of("grep -qs wallprof-ticker /proc/%d/task/*/comm", jvm->child.pid).code == 0;
}

static void record_and_kill(const struct jvm *jvm, const char *flags)
{
    struct child command = recording("%d -d 1h -o a.collapsed %s", jvm->child.pid, flags);
    ck_assert(is_ticking(jvm));
    gather_samples();
    kill(command.pid, SIGKILL);
    ended(&command, 128 + SIGKILL);
    while (is_ticking(jvm))
        let_time_pass(10 * NS_PER_MS);
}

START_TEST(a_killed_command_leaves_its_recording_to_be_fetched)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    record_and_kill(jvm, "");
    ck_assert_str_eq(run("find /proc/%d/fd -lname '*memfd:wallprof*'", pid), "");
    char *status = wallprof(0, "status %d", pid).out;
    expect_in(status, "state: stopped, not written\n");
    ck_assert_int_gt(number_after(status, "kept: for "), 500);
    ck_assert_int_le(number_after(status, "kept: for "), 600);
    expect_in(attach_refused(jvm, "stop"), "give stop a file=");
    wallprof(0, "dump %d -o dumped.collapsed", pid);
    ck_assert_int_gt(worker_ticks("dumped.collapsed"), 0);

    /* A later recording is not hindered, and is the one that a stop means. */
    struct child later = recording("%d -d 1h --log log -o later.collapsed", pid);
    expect_in(wallprof(0, "status %d", pid).out, "`wallprof stop PID --name record-1`\n");
    wallprof(0, "stop %d -o later.txt", pid);
    ended(&later, 0);
    wallprof(0, "stop %d -o stopped.collapsed", pid);
    ck_assert_str_eq(read_file("stopped.collapsed"), read_file("dumped.collapsed"));
    ck_assert_str_eq(wallprof(0, "status %d", pid).out, "state: idle\n");
    jvm_finish(jvm);
    ck_assert_str_eq(jvm_stderr(), "");
}
END_TEST

START_TEST(a_command_that_is_killed_after_the_end_loses_nothing)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    struct child command = recording("%d -d 1s -o a.collapsed", pid);
    freeze(command.pid);
    while (!count_in(wallprof(0, "status %d", pid).out, "kept: "))
        let_time_pass(50 * NS_PER_MS);
    kill(command.pid, SIGKILL);
    ended(&command, 128 + SIGKILL);
    wallprof(0, "stop %d -o fetched.collapsed", pid);
    ck_assert_int_gt(worker_ticks("fetched.collapsed"), 0);

    wallprof(0, "record %d -d 50ms -o saved.collapsed", pid);
    ck_assert_str_eq(wallprof(0, "status %d", pid).out, "state: idle\n");
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_recordings_of_killed_commands_do_not_pile_up)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    for (int i = 0; i < 5; i++)
        record_and_kill(jvm, "--name same");
    char *status = wallprof(0, "status %d", jvm->child.pid).out;
    expect_in(status, "name: same\n");
    expect_in(status, "other recordings: record-3, record-4\n");
    jvm_finish(jvm);
    ck_assert(!file_exists("a.collapsed"));
    ck_assert_str_eq(jvm_stderr(), "");
}
END_TEST

START_TEST(a_stop_from_elsewhere_reaches_both)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct child command = recording("%d -d 1h -o first.collapsed", jvm->child.pid);
    gather_samples();
    wallprof(0, "stop %d -o second.collapsed", jvm->child.pid);
    ended(&command, 0);
    ck_assert_int_eq(worker_ticks("first.collapsed"), worker_ticks("second.collapsed"));
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_jvm_exits)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct child command = recording("%d -d 1h -o a.collapsed", jvm->child.pid);
    gather_samples();
    freeze(command.pid); /* the JVM must not wait for a reader */
    jvm_finish(jvm);
    kill(command.pid, SIGCONT);
    expect_in(ended(&command, 5), "exited after");
    ck_assert_int_gt(worker_ticks("a.collapsed"), 0);
    ck_assert_str_eq(jvm_stderr(), "");
}
END_TEST

START_TEST(the_jvm_is_killed)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct child command = recording("%d -d 1h -o a.collapsed", jvm->child.pid);
    /* Waits for a backup. */
    while (outcome_of("sh -c \"ls -l /proc/%d/fd | grep -c memfd:wallprof | grep -qx 1\"", command.pid).code)
        let_time_pass(50 * NS_PER_MS);
    jvm_signal(jvm, SIGKILL);
    unlink(text_of("/tmp/.java_pid%d", jvm->child.pid));
    char *output = ended(&command, 5);
    expect_in(output, "crashed or was killed");
    expect_in(output, "\nworker-* ");
    ck_assert_int_gt(worker_ticks("a.collapsed"), 0);
}
END_TEST

START_TEST(nothing_matches)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    struct outcome unmatched = wallprof(4, "record %d -d 50ms --filter late -o a.collapsed", pid);
    ck_assert_int_eq(count_in(unmatched.err, "\n  3 worker-*\n"), 1);
    expect_in(unmatched.err, "no thread matched the filter; the pools are listed above\n");
    ck_assert_str_eq(unmatched.out, "");
    expect_in(wallprof(4, "threads %d --filter late", pid).out, "      3        0  worker-*\n");
    refused(0, "no thread matched", "start %d --filter late", pid);
    refused(4, "no thread matched", "stop %d -o a.collapsed", pid);
    refused(0, "write 'a\\[late\\]'", "start %d --filter 'a[late]' --skip . --name mine", pid);
    expect_in(wallprof(0, "status %d", pid).out, "state: recording\nname: mine\n");
    refused(1, "; give --name mine\n", "dump %d", pid);
    refused(4, "\n  3 worker-*\n", "stop %d --name mine -o a.collapsed", pid);
    ck_assert(!file_exists("a.collapsed"));

    struct child command = recording("%d -d 1h --filter late -o a.collapsed", pid);
    await_line(&command, "no thread matched");
    jvm_call(jvm, "Pools.park late\033[2J 1");
    kill(command.pid, SIGINT);
    ended(&command, 0);
    expect_in(wallprof(0, "threads %d", pid).out, "  late_[2J-*\n");
    jvm_finish(jvm);
}
END_TEST

START_TEST(start_holds_the_profile_or_names_its_file)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    wallprof(0, "start %d -d 50ms", pid);
    while (!strstr(wallprof(0, "status %d", pid).out, "state: stopped, not written"))
        let_time_pass(10 * NS_PER_MS);
    wallprof(0, "stop %d -o held.collapsed --reply reply", pid);
    ck_assert_int_gt(worker_ticks("held.collapsed"), 0);

    run("mkdir 100%%");
    ck_assert_int_eq(chdir("100%"), 0);
    wallprof(0, "start %d -d 50ms -o own.collapsed --reply reply", pid);
    expect_in(read_file("reply"), "recording ");
    await_file("own.collapsed");
    ck_assert_int_eq(chdir(".."), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_profile_that_cannot_be_written_is_saved_elsewhere)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    run("mkdir doomed spare");
    struct child command = child_start(text_of(
        "env TMPDIR=spare %s record %d -d 1h -o doomed/a.collapsed 2>&1", command_path(), jvm->child.pid));
    await_line(&command, "recording ");
    gather_samples();
    run("rmdir doomed");
    kill(command.pid, SIGINT);
    expect_in(ended(&command, 1), "saved the profile as spare/");
    run("mv spare/*.collapsed saved.collapsed");
    ck_assert_int_gt(worker_ticks("saved.collapsed"), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_jvm_that_is_out_of_descriptors_still_delivers)
{
    struct jvm *jvm = jvm_with_workers("-XX:-MaxFDLimit");
    run("prlimit --pid %d --nofile=200", jvm->child.pid);
    struct child command = recording("%d -d 1h -o a.collapsed", jvm->child.pid);
    jvm_call(jvm, "Nuisances.takeAllDescriptors");
    gather_samples();
    kill(command.pid, SIGINT);
    ended(&command, 0);
    ck_assert_int_gt(worker_ticks("a.collapsed"), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_full_stdout_loses_nothing)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct outcome outcome =
        outcome_of("env TMPDIR=. sh -c \"%s record %d -d 50ms --format collapsed -o - >/dev/full\"",
                   command_path(), jvm->child.pid);
    expect_in(outcome.err, "saved the profile as ");
    run("mv wallprof-*.collapsed saved.collapsed");
    ck_assert_int_gt(worker_ticks("saved.collapsed"), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_summary_that_cannot_be_printed_is_no_failure)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct outcome outcome = outcome_of("sh -c \"%s record %d -d 50ms -o a.collapsed >/dev/full\"",
                                        command_path(), jvm->child.pid);
    ck_assert_int_eq(outcome.code, 0);
    expect_in(outcome.err, "cannot print the summary");
    ck_assert_int_gt(worker_ticks("a.collapsed"), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_terminal_shows_progress_and_takes_ctrl_c)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    struct child terminal =
        child_start(text_of("env TERM=xterm script -qec \"exec %s record %d -o a.collapsed\" /dev/null",
                            command_path(), jvm->child.pid));
    await_line(&terminal, "recording ");
    gather_samples();
    fputc('\003', terminal.input);
    fflush(terminal.input);
    expect_in(ended(&terminal, 0), " of 30 s; Ctrl-C");
    ck_assert_int_gt(worker_ticks("a.collapsed"), 0);
    jvm_finish(jvm);
}
END_TEST

Suite *ending_suite(void)
{
    Suite *suite = suite_create("ending");
    add_test(suite, a_signal_ends_early_and_keeps_the_profile);
    add_test(suite, a_killed_command_leaves_its_recording_to_be_fetched);
    add_test(suite, a_command_that_is_killed_after_the_end_loses_nothing);
    add_test(suite, the_recordings_of_killed_commands_do_not_pile_up);
    add_test(suite, a_stop_from_elsewhere_reaches_both);
    add_test(suite, the_jvm_exits);
    add_test(suite, the_jvm_is_killed);
    add_test(suite, nothing_matches);
    add_test(suite, start_holds_the_profile_or_names_its_file);
    add_test(suite, a_profile_that_cannot_be_written_is_saved_elsewhere);
    add_test(suite, a_jvm_that_is_out_of_descriptors_still_delivers);
    add_test(suite, a_full_stdout_loses_nothing);
    add_test(suite, a_summary_that_cannot_be_printed_is_no_failure);
    add_test(suite, a_terminal_shows_progress_and_takes_ctrl_c);
    return suite;
}
