/* Triggers in real JVMs. tests/unit/analysis/trigger/ has what fires and what does not. */
#include <signal.h>
#include <string.h>

#include "tests/cli/command.h"

/* Waits for the first incident's file, and returns the status. */
static char *await_incident(struct jvm *jvm, const char *pattern)
{
    while (outcome_of("ls %s", pattern).code != 0)
        let_time_pass(100 * NS_PER_MS);
    return wallprof(0, "status %d", jvm->child.pid).out;
}

START_TEST(a_deadlock_fires_at_launch_and_every_format_has_the_reason)
{
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = "trigger=deadlock,keep=8s,file=a.pb.gz,file=a.txt"});
    jvm_call(jvm, "Hangs.beginCycle");
    char *status = await_incident(jvm, "a-*-deadlock.txt");
    expect_in(status, "triggers: deadlock; ");
    expect_in(status, "incidents: 1\nfired: deadlock since 2");
    expect_in(status, "-deadlock.pb.gz; wrote a-");
    jvm_signal(jvm, SIGKILL);
    jvm_expect_exit(jvm, 128 + SIGKILL);

    char *text = run("cat a-*-deadlock.txt");
    ck_assert_ptr_eq(strstr(text, "TRIGGER deadlock since "), text);
    expect_in(text, "\nDEADLOCK for ");
    expect_in(wallprof(0, "report a-*.pb.gz").out, ": 2 threads; ");
    expect_in(wallprof(0, "report a-*.pb.gz a-*.pb.gz --from 1s").out, "TRIGGER deadlock since ");
    wallprof(0, "report a-*.pb.gz -o r.json -o r.html");
    run("jq -e '.triggers | length == 1 and .[0].trigger == \"deadlock\"' r.json");
    run("grep -qF \"$(jq -r '.triggers[0].reason | .[:40]' r.json)\" r.html");
}
END_TEST

START_TEST(a_file_that_could_not_be_written_is_tried_again)
{
    run("mkdir logs");
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = "trigger=deadlock,keep=8s,file=a.pb.gz,file=logs/b.txt,log=log"});
    run("rmdir logs");
    jvm_call(jvm, "Hangs.beginCycle");
    expect_in(await_incident(jvm, "a-*-deadlock.pb.gz"),
              "No such file or directory; it will be tried again\n");
    run("mkdir logs");
    char *status = await_incident(jvm, "logs/b-*-deadlock.txt");
    expect_in(status, "incidents: 1\n");
    expect_in(status, "; wrote logs/b-");
    run("test $(ls a-* | wc -l) = 1 && grep -q '^TRIGGER deadlock since' logs/b-*");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_task_that_never_ends_is_slow_and_start_needs_no_file_or_keep)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    int pid = jvm->child.pid;
    refused(1, "use `wallprof start`", "record %d --trigger spike", pid);
    refused(1, "cannot write", "start %d --trigger spike -o missing/a.pb.gz", pid);
    expect_in(wallprof(0, "start %d --trigger slower-than:200ms", pid).err,
              "last 120s go to wallprof-%p-%t-TRIGGER.pb.gz in the JVM's working directory");
    jvm_call(jvm, "Queues.startStuck");
    while (!strstr(wallprof(0, "status %d", pid).out, "fired: slower-than since "))
        let_time_pass(100 * NS_PER_MS);
    wallprof(0, "stop %d -o own.pb.gz", pid); /* writes the incident's file, if that is still pending */
    expect_in(wallprof(0, "report wallprof-%d-*-slower-than.pb.gz", pid).out, " so far");
    expect_not_in(wallprof(0, "report own.pb.gz").out, "TRIGGER");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_stall_fires_beside_a_loop)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    jvm_call(jvm, "Stall.work 20");
    wallprof(0, "start %d --filter ^web --trigger spike --keep 10s --loop 1s --retain 1k -o %%n.txt",
             jvm->child.pid);
    let_time_pass(3600 * NS_PER_MS); /* the history that a spike needs, with the time that the stall waits */
    jvm_call(jvm, "Stall.once");
    while (!strstr(wallprof(0, "status %d", jvm->child.pid).out, "; wrote "))
        let_time_pass(100 * NS_PER_MS);
    char *status = wallprof(0, "status %d", jvm->child.pid).out;
    expect_in(status, "incidents: 1\nfired: spike since ");
    expect_in(status, " on Stall$Inventory, held by reloader-*; wrote ");
    expect_in(status, "/spike-000000.txt");
    ck_assert(!file_exists("000000.txt"));
    jvm_finish(jvm);
}
END_TEST

Suite *triggers_suite(void)
{
    Suite *suite = suite_create("triggers");
    add_test(suite, a_stall_fires_beside_a_loop);
    add_test(suite, a_deadlock_fires_at_launch_and_every_format_has_the_reason);
    add_test(suite, a_file_that_could_not_be_written_is_tried_again);
    add_test(suite, a_task_that_never_ends_is_slow_and_start_needs_no_file_or_keep);
    return suite;
}
