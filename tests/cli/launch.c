/* record -- java ... */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/cli/command.h"

START_TEST(passes_on_signals)
{
    struct child command = recording("-o a.collapsed -- %s Console", java_command());
    fputs("Pools.park worker 3\n", command.input);
    fflush(command.input);
    await_line(&command, "= done");
    kill(command.pid, SIGQUIT);
    await_line(&command, "Full thread dump");
    let_time_pass(50 * NS_PER_MS);
    kill(command.pid, SIGTERM);
    ended(&command, 128 + SIGTERM);
    ck_assert_int_gt(parked_ticks("a.collapsed"), 0);
}
END_TEST

START_TEST(the_jvm_outlives_the_duration)
{
    struct child command = recording("-d 100ms -o a.collapsed -- %s Console", java_command());
    await_line(&command, "wrote a.collapsed");
    fputs("Console.exit 9\n", command.input);
    fflush(command.input);
    expect_in(ended(&command, 9), "= exiting");
}
END_TEST

START_TEST(a_jvm_can_pass_on_its_flags)
{
    struct child command = recording("-o a.collapsed -- %s Console", java_command());
    fputs("Nuisances.forkWithOwnFlags\nConsole.exit 0\n", command.input);
    fflush(command.input);
    /* "= ready" may have come before the command's own first line, and been read with it. */
    expect_in(ended(&command, 0), "= 0\n= exiting");
}
END_TEST

START_TEST(stdout_carries_the_profile_alone)
{
    struct outcome outcome =
        wallprof(0, "record -i 1ms --format collapsed -o - -- %s Console", java_command());
    expect_in(outcome.out, "[main];");
    expect_not_in(outcome.out, "= ready");
    expect_in(outcome.err, "= ready");
    expect_not_in(outcome.out, "POOL ");
}
END_TEST

START_TEST(the_summary_stays_off_the_programs_stdout)
{
    struct outcome outcome = wallprof(0, "record -i 1ms -o a.collapsed -- %s Console", java_command());
    expect_in(outcome.err, "\nPOOL ");
    expect_in(outcome.out, "= ready");
    expect_not_in(outcome.out, "POOL ");
    outcome = wallprof(4, "record --filter nobody -- %s Console", java_command());
    expect_not_in(outcome.err, " s at 10 ms");
}
END_TEST

START_TEST(cleans_up_however_it_goes)
{
    char folder[] = "/tmp/wallprof-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    run("chmod 777 %s", folder);
    char *record = text_of("record --tmpdir %s -o a.collapsed", folder);
    refused(127, "cannot run missing/java", "%s -- missing/java", record);
    expect_in(wallprof(1, "%s -- %s -XX:+NoSuchFlag", record, java_command()).err, "the JVM did not start");
    expect_in(wallprof(1, "%s --log missing/log -- %s Console", record, java_command()).err,
              "cannot open log=");
    ck_assert(!file_exists("a.collapsed"));
    expect_in(wallprof(4, "%s --filter nobody -- %s Console", record, java_command()).err,
              "no thread matched");
    run("rmdir %s", folder);
}
END_TEST

START_TEST(a_killed_command_leaves_no_folder_once_the_jvm_has_ended)
{
    char folder[] = "/tmp/wallprof-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    struct child command = recording("--tmpdir %s -o a.collapsed -- %s Console", folder, java_command());
    kill(command.pid, SIGKILL);
    /* The library must stay for the JVM's children. */
    fputs("Nuisances.forkWithOwnFlags\nConsole.exit 0\n", command.input);
    fflush(command.input);
    expect_in(ended(&command, 128 + SIGKILL), "= 0\n= exiting");
    while (rmdir(folder) != 0)
        let_time_pass(50 * NS_PER_MS);
}
END_TEST

Suite *launch_suite(void)
{
    Suite *suite = suite_create("launch");
    add_test(suite, passes_on_signals);
    add_test(suite, the_jvm_outlives_the_duration);
    add_test(suite, a_jvm_can_pass_on_its_flags);
    add_test(suite, stdout_carries_the_profile_alone);
    add_test(suite, the_summary_stays_off_the_programs_stdout);
    add_test(suite, cleans_up_however_it_goes);
    add_test(suite, a_killed_command_leaves_no_folder_once_the_jvm_has_ended);
    return suite;
}
