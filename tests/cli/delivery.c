/* Profiles and messages on their way to files, when something goes wrong. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/cli/command.h"
#include "tests/jvm/harness/attach.h"

static void put_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
}

static void expect_failure(const char *sent, const char *arguments, int code, const char *cause)
{
    put_file("sent", sent);
    struct outcome outcome = outcome_of("env TMPDIR=spare %s %s -o a.pb.gz", command_path(), arguments);
    expect_in(outcome.err, cause);
    ck_assert_int_eq(outcome.code, code);
    ck_assert(!file_exists("a.pb.gz"));
}

START_TEST(what_is_no_profile_is_not_written)
{
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = "",
                                   .library = text_of("%s/test-cli/libwallprof-bad.so", test_env.build),
                                   .wrapper = "env BAD_PROFILE=sent"});
    char *dump = text_of("dump %d", jvm->child.pid);
    run("mkdir spare");
    expect_failure("sparse", dump, 1, "a sparse file");
    expect_failure("large", text_of("record %d --memlimit 4m", jvm->child.pid), 1,
                   "more than memlimit allows");
    expect_failure("unsealed", dump, 3, "before it answered");
    ck_assert_str_eq(run("ls spare"), "");

    /* The fault might be the reader's, so the bytes are kept. */
    expect_failure("garbled", dump, 1, "saved the recording as spare/");
    ck_assert_str_eq(run("cat spare/*.pb.gz"), "garbled");
    expect_tidy(".");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_signal_stops_a_conversion_and_the_recording_is_saved)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    jvm_call(jvm, "Pools.parkApart apart 20 400"); /* more text than a pipe holds */
    wallprof(0, "start %d --threads", pid);
    let_time_pass(50 * NS_PER_MS);
    run("mkdir spare");
    struct child command = child_start(text_of(
        "env TMPDIR=spare %s stop %d -o whole.txt --format collapsed -o - 2>messages", command_path(), pid));
    ck_assert_int_eq(poll(&(struct pollfd){.fd = fileno(command.output), .events = POLLIN}, 1, -1), 1);
    kill(command.pid, SIGINT);
    while (!strstr(read_file("messages"), "saved the recording as spare/"))
        let_time_pass(10 * NS_PER_MS);
    ended(&command, 1);
    expect_in(read_file("messages"), "interrupted");
    ck_assert_str_eq(wallprof(0, "report spare/*.pb.gz --format collapsed -o saved.txt").out, "");
    run("cmp whole.txt saved.txt");
    jvm_finish(jvm);
}
END_TEST

START_TEST(root_does_not_parse_what_the_jvm_sends)
{
    if (!can_run("setpriv --reuid 65534 --regid 65534 --clear-groups true", "root"))
        return;
    struct jvm *jvm = jvm_with_workers(NULL);
    jvm_call(jvm, "Pools.parkApart apart 20 400"); /* more text than a pipe holds, so the converter waits */
    wallprof(0, "start %d --threads", jvm->child.pid);
    let_time_pass(50 * NS_PER_MS);
    struct child command =
        child_start(text_of("%s stop %d --format collapsed -o - 2>messages", command_path(), jvm->child.pid));
    ck_assert_int_eq(poll(&(struct pollfd){.fd = fileno(command.output), .events = POLLIN}, 1, -1), 1);
    const char *child = run("sh -c \"grep -ls '^PPid:.%d$' /proc/[0-9]*/status || true\"", command.pid);
    int converter = (int)number_after(child, "/proc/");
    char *status = read_file(text_of("/proc/%d/status", converter));
    expect_in(status, "Uid:\t65534\t65534\t65534\t65534\n");
    expect_in(status, "CapPrm:\t0000000000000000\n");
    ck_assert_str_eq(read_file(text_of("/proc/%d/oom_score_adj", converter)), "1000\n");
    expect_in(ended(&command, 0), "[apart-");
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_command_writes_what_the_agent_writes)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    jvm_call(jvm, "Locks.standStill");
    jvm_call(jvm, "Pools.spin spinner 1");
    wallprof(0, "start %d -d 200ms", pid);
    while (!strstr(wallprof(0, "status %d", pid).out, "state: stopped, not written"))
        let_time_pass(10 * NS_PER_MS);
    const char *const endings[] = {"txt", "html", "collapsed", "pb.gz"};
    for (int i = 0; i < COUNT_OF(endings); i++) {
        const char *ending = endings[i];
        attach(jvm, "dump,file=agent.%s", ending);
        wallprof(0, "dump %d -o command.%s", pid, ending);
        run("cmp agent.%s command.%s", ending, ending);
    }
    attach(jvm, "dump,busy,file=agent.txt,file=agent.html");
    wallprof(0, "stop %d --busy -o command.txt -o command.html", pid);
    run("cmp agent.txt command.txt");
    run("cmp agent.html command.html");
    jvm_finish(jvm);
}
END_TEST

START_TEST(ended_threads_are_released_while_a_disk_hangs)
{
    put_file("hang", "");
    struct jvm *jvm = jvm_launch(
        (struct launch){.agent = "loop=1s,file=%n.collapsed",
                        .wrapper = text_of("env LD_PRELOAD='%s/test-cli/hung-disk.so'", test_env.build)});
    await_file("hung");
    ck_assert_int_eq(jvm_number(jvm, "EndedThreads.uncollected 50"), 0);
    ck_assert(!file_exists("000000.collapsed"));
    unlink("hang");
    await_file("000000.collapsed");
    jvm_finish(jvm);
}
END_TEST

START_TEST(messages_do_not_go_through_symbolic_links)
{
    struct jvm *jvm = jvm_launch((struct launch){0});
    put_file("precious", "kept\n");
    ck_assert_int_eq(symlink("precious", "link"), 0);
    expect_in(attach_refused(jvm, "start,log=link"), "log=link: it is a symbolic link");
    ck_assert_int_ne(attach_without_reply(jvm, "status,reply=link"), 0);
    refused(2, "it is a symbolic link", "status %d --reply link", jvm->child.pid);
    ck_assert_str_eq(read_file("precious"), "kept\n");

    ck_assert_int_eq(attach_without_reply(jvm, "status,reply=/dev/stderr"), 0);
    expect_in(jvm_stderr(), "reply=link: it is a symbolic link; name the file itself\nstate: idle\n");
    ck_assert_int_eq(attach_without_reply(jvm, "start,log=/proc/self/fd/2,file=a.txt"), 0);
    expect_in(jvm_stderr(), "wallprof: recording ");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_failed_start_leaves_the_log_as_it_was)
{
    /* With no signal free, a start fails late. */
    struct jvm *jvm = jvm_launch((struct launch){.wrapper = "env --block-signal=$(seq -s, 34 61)"});
    expect_in(attach_refused(jvm, "start,log=messages,file=a.txt"), "no real-time signal is free");
    ck_assert_int_eq(attach_without_reply(jvm, "status"), 0);
    ck_assert_str_eq(read_file("messages"), "");
    ck_assert_str_eq(jvm_stderr(), "wallprof: state: idle\n");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_period_replaces_no_file_however_many_names_are_taken)
{
    put_file("p000000.collapsed", "");
    for (int i = 1; i <= 1500; i++)
        put_file(text_of("p000000+%d.collapsed", i), "");
    struct jvm *jvm = jvm_with_workers(NULL);
    attach(jvm, "start,loop=1h,file=p%%n.collapsed");
    let_time_pass(50 * NS_PER_MS);
    expect_in(attach(jvm, "stop"), "wrote p000000+1501.collapsed");
    ck_assert_str_eq(run("find . -name 'p0*' -size +0"), "./p000000+1501.collapsed\n");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_name_with_the_time_replaces_no_file)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    attach(jvm, "start");
    let_time_pass(50 * NS_PER_MS);
    time_t now = time(NULL);
    for (time_t second = now - 1; second < now + 600; second++) {
        char name[32];
        struct tm local;
        strftime(name, sizeof name, "%Y%m%d-%H%M%S.collapsed", localtime_r(&second, &local));
        put_file(name, "");
    }
    attach(jvm, "dump,file=%%t.collapsed");
    wallprof(0, "stop %d -o %%t.collapsed -o all.pb.gz", jvm->child.pid);
    wallprof(0, "report all.pb.gz -o %%t.collapsed");
    ck_assert_str_eq(run("find . -name '2*+*.collapsed' -size +0 | wc -l"), "3\n");
    ck_assert_str_eq(run("find . -name '2*.collapsed' -size 0 | wc -l"), "601\n");
    jvm_finish(jvm);
}
END_TEST

Suite *delivery_suite(void)
{
    Suite *suite = suite_create("delivery");
    add_test(suite, what_is_no_profile_is_not_written);
    add_test(suite, a_signal_stops_a_conversion_and_the_recording_is_saved);
    add_test(suite, root_does_not_parse_what_the_jvm_sends);
    add_test(suite, the_command_writes_what_the_agent_writes);
    add_test(suite, ended_threads_are_released_while_a_disk_hangs);
    add_test(suite, messages_do_not_go_through_symbolic_links);
    add_test(suite, a_failed_start_leaves_the_log_as_it_was);
    add_test(suite, a_period_replaces_no_file_however_many_names_are_taken);
    add_test(suite, a_name_with_the_time_replaces_no_file);
    return suite;
}
