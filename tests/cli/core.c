/* The tests of the command whose outcome can differ between JDKs. */
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/cli/command.h"

START_TEST(records_a_running_jvm)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    run("mkdir here");
    ck_assert_int_eq(chdir("here"), 0);
    struct outcome outcome = wallprof(
        0, "record %d -d 300ms --infer=off --filter '^worker-\\d{1,2}$' -o %%p.collapsed -o a,b.pb.gz", pid);
    expect_in(outcome.err, "recording 3 of ");
    expect_in(outcome.err, "wrote a,b.pb.gz");
    expect_in(outcome.out, " s at 10 ms, ");
    expect_in(outcome.out, "Threads.parkForever:");
    expect_not_in(outcome.out, "wallprof: ");
    ck_assert_int_ge(worker_ticks(text_of("%d.collapsed", pid)), 3 * 29);
    expect_owners(folded_read(text_of("%d.collapsed", pid), 10), "[worker-*]");
    run("sh -c 'gzip -dc a,b.pb.gz | grep -q Threads.parkForever'");
    expect_tidy(".");
    ck_assert(!file_exists(text_of("/tmp/.attach_pid%d", pid)));

    /* A command at another path finds the agent that is loaded. */
    run("cp %s copy", plain_command_path());
    char *agent_maps = run("grep libwallprof /proc/%d/maps", pid);
    run("./copy start %d", pid);
    expect_in(wallprof(0, "status %d", pid).out, "state: recording");
    ck_assert_str_eq(run("grep libwallprof /proc/%d/maps", pid), agent_maps);
    wallprof(0, "stop %d", pid);
    run("sh -c 'gzip -t wallprof-%d-*.pb.gz'", pid);

    ck_assert_int_eq(chdir(".."), 0);
    jvm_finish(jvm);
    ck_assert_str_eq(jvm_stderr(), "");
}
END_TEST

START_TEST(each_command_gives_a_summary_and_a_page)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    pid_t pid = jvm->child.pid;
    char *record = text_of("record %d -d 100ms --infer=off --filter worker", pid);
    char *shown = wallprof(0, "%s -o record.txt -o record.html", record).out;
    ck_assert_str_eq(shown, read_file("record.txt"));
    struct outcome piped = wallprof(0, "%s --format collapsed -o -", record);
    expect_not_in(text_of("%s%s", piped.out, piped.err), "SHARE");
    char *once = strstr(wallprof(0, "%s --format summary -o -", record).out, "SHARE");
    ck_assert_ptr_nonnull(once);
    expect_not_in(once + 1, "SHARE  THREADS");

    wallprof(0, "start %d --infer=off --filter worker", pid);
    let_time_pass(50 * NS_PER_MS);
    expect_in(wallprof(0, "dump %d --format summary -o -", pid).out, "Threads.parkForever:");
    ck_assert_str_eq(wallprof(0, "dump %d -o dump.txt -o dump.html", pid).out, "");
    ck_assert_str_eq(wallprof(0, "stop %d -o stop.txt -o stop.html", pid).out, "");
    const char *const commands[] = {"record", "dump", "stop"};
    for (int i = 0; i < COUNT_OF(commands); i++) {
        expect_in(read_file(text_of("%s.txt", commands[i])), "Threads.parkForever:");
        ck_assert(file_exists(text_of("%s.html", commands[i])));
    }
    jvm_finish(jvm);
}
END_TEST

START_TEST(controls_an_agent_loaded_at_launch)
{
    run("cp '%s' renamed.so", test_env.library);
    struct jvm *jvm =
        jvm_launch((struct launch){.agent = "filter=^worker-,file=own.collapsed",
                                   .library = text_of("%s/renamed.so", get_current_dir_name())});
    pid_t pid = jvm->child.pid;
    jvm_call(jvm, "Pools.park worker 3");
    let_time_pass(50 * NS_PER_MS);
    const char *const facts[] = {"options: filter=^worker-",
                                 "threads: 3 matching of ",
                                 "recorded: ",
                                 "without a stack: ",
                                 "memory: ",
                                 "sampler cpu: "};
    char *status = wallprof(0, "status %d", pid).out;
    for (int i = 0; i < COUNT_OF(facts); i++)
        expect_in(status, facts[i]);
    refused(1, "already running", "start %d", pid);
    refused(1, "use `wallprof start` with -o", "record %d --loop 1s", pid);
    wallprof(0, "record %d -d 100ms --filter ^worker- -o beside.collapsed", pid);
    ck_assert_int_gt(parked_ticks("beside.collapsed"), 0);
    wallprof(0, "dump %d --name default --last 100ms -o last.collapsed", pid);
    ck_assert_int_gt(parked_ticks("last.collapsed"), 0);
    expect_in(wallprof(0, "dump %d --format collapsed -o -", pid).out, "[worker-*];");
    ck_assert(!file_exists("own.collapsed"));
    wallprof(0, "stop %d", pid);
    ck_assert_int_gt(parked_ticks("own.collapsed"), 0);
    ck_assert_str_eq(wallprof(0, "status %d", pid).out, "state: idle\n");
    refused(1, "no recording is running", "stop %d", pid);
    jvm_finish(jvm);
}
END_TEST

/* From 17 on, the JVM closes a library whose Agent_OnAttach fails, although it still has its callbacks. */
START_TEST(the_agent_outlasts_a_refusal)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    refused(1, "no recording is running", "stop %d", jvm->child.pid);
    run("jattach %d properties", jvm->child.pid); /* answered once the JVM is done with the request before */
    expect_in(read_file(text_of("/proc/%d/maps", jvm->child.pid)), "/libwallprof-");
    jvm_finish(jvm);
}
END_TEST

static void check_listed(const char *flag)
{
    char *name = text_of("app-%d%s", getpid(), flag + strlen("-XX:"));
    run("sh -c 'echo Main-Class: Console >manifest'");
    run("'%s/bin/jar' cfm %s.jar manifest -C '%s/java-test' .", test_env.jdk, name, test_env.build);
    struct jvm *jvm =
        jvm_from_command(text_of("'%s/bin/java' %s -jar ./%s.jar a b", test_env.jdk, flag, name), NULL);
    char *line = strstr(wallprof(0, "list").out, text_of("\n%d ", jvm->child.pid));
    ck_assert_ptr_nonnull(line);
    *strchr(line + 1, '\n') = '\0';
    expect_in(line, test_env.jdk_version == 8 ? " 1.8" : text_of(" %d", test_env.jdk_version));
    ck_assert_str_eq(strrchr(line, ' '), text_of(" ./%s.jar", name));

    struct outcome pools = wallprof(0, "threads %s.jar --filter 'worker-[12]'", name);
    expect_in(pools.out, "POOL\n      3        2  worker-*\n");
    expect_in(pools.out, "\n      1        0  main\n");
    expect_in(wallprof(0, "threads %s --threads --skip main", name).out, "\n      1        1  worker-3\n");
    jvm_finish(jvm);
}

START_TEST(lists_and_picks_by_name)
{
    check_listed("-XX:+UsePerfData");
    check_listed("-XX:-UsePerfData");
}
END_TEST

START_TEST(launches)
{
    struct child command = recording("--filter worker -o app.collapsed -- nice %s Console", java_command());
    fputs("Pools.park worker 3\n", command.input);
    fflush(command.input);
    await_line(&command, "= done");
    let_time_pass(50 * NS_PER_MS);
    fputs("Console.exit 7\n", command.input);
    fflush(command.input);
    expect_in(ended(&command, 7), "wrote app.collapsed");
    ck_assert_int_gt(parked_ticks("app.collapsed"), 0);
}
END_TEST

/* An early SIGQUIT would kill the JVM, or put a thread dump on its stdout. */
START_TEST(waits_for_a_jvm_that_is_starting)
{
    struct child jvm = child_start(text_of("%s -XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup "
                                           "-XX:PauseAtStartupFile=paused Console 2>stderr",
                                           java_command()));
    await_file("paused");
    refused(3, "still starting", "status %d --timeout 100ms", jvm.pid);
    struct child commands[3];
    for (int i = 0; i < COUNT_OF(commands); i++)
        commands[i] = child_start(text_of("%s status %d 2>&1", command_path(), jvm.pid));
    unlink("paused");
    for (int i = 0; i < COUNT_OF(commands); i++)
        ck_assert_str_eq(ended(&commands[i], 0), "state: idle\n");
    fputs("Console.exit 0\n", jvm.input);
    fflush(jvm.input);
    ck_assert_str_eq(ended(&jvm, 0), "= ready\n= exiting\n");
}
END_TEST

START_TEST(never_signals_a_jvm_with_xrs)
{
    struct jvm *jvm = jvm_with_workers("-Xrs");
    expect_in(wallprof(0, "threads %d", jvm->child.pid).out, "worker-*");
    ck_assert_int_eq(unlink(text_of("/tmp/.java_pid%d", jvm->child.pid)), 0);
    refused(3, "-Xrs", "threads %d --timeout 100ms", jvm->child.pid);
    jvm_finish(jvm);
}
END_TEST

/* The JVM's listener serves one caller at a time and lets a few wait. SIGQUIT would put a thread dump on its
 * stdout. */
START_TEST(never_signals_a_jvm_whose_listener_is_busy)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    int pid = jvm->child.pid;
    wallprof(0, "status %d", pid);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%d", pid);
    int silent[7]; /* one is served, and Linux lets six wait on a backlog of 5 */
    for (int i = 0; i < COUNT_OF(silent); i++) {
        silent[i] = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        ck_assert_int_ge(silent[i], 0);
        ck_assert_int_eq(connect(silent[i], (struct sockaddr *)&address, sizeof address), 0);
    }
    struct child patient = child_start(text_of("%s status %d --timeout 1h 2>&1", command_path(), pid));
    refused(3, "other callers wait", "status %d --timeout 100ms", pid);
    ck_assert(!file_exists(text_of("/tmp/.attach_pid%d", pid)));
    for (int i = 0; i < COUNT_OF(silent); i++)
        close(silent[i]);
    ck_assert_str_eq(ended(&patient, 0), "state: idle\n");
    jvm_finish(jvm);
}
END_TEST

START_TEST(says_what_is_turned_off)
{
    const char *const flags[] = {"-XX:+UsePerfData", "-XX:-UsePerfData"};
    for (int i = 0; i < COUNT_OF(flags); i++) {
        struct jvm *jvm = jvm_from_command(
            text_of("%s %s -XX:+DisableAttachMechanism Console", java_command(), flags[i]), NULL);
        refused(3, "-XX:+DisableAttachMechanism", "record %d", jvm->child.pid);
        expect_not_in(wallprof(0, "list").out, text_of("\n%d ", jvm->child.pid));
        jvm_finish(jvm);
    }
    if (test_env.jdk_version == 8)
        return; /* this JDK has no such flag */
    struct jvm *jvm =
        jvm_from_command(text_of("%s -XX:-EnableDynamicAgentLoading Console", java_command()), NULL);
    refused(3, "dynamic loading of agents turned off", "record %d", jvm->child.pid);
    jvm_finish(jvm);
}
END_TEST

Suite *core_suite(void)
{
    Suite *suite = suite_create("core");
    add_test(suite, records_a_running_jvm);
    add_test(suite, each_command_gives_a_summary_and_a_page);
    add_test(suite, controls_an_agent_loaded_at_launch);
    add_test(suite, the_agent_outlasts_a_refusal);
    add_test(suite, lists_and_picks_by_name);
    add_test(suite, launches);
    add_test(suite, waits_for_a_jvm_that_is_starting);
    add_test(suite, never_signals_a_jvm_with_xrs);
    add_test(suite, never_signals_a_jvm_whose_listener_is_busy);
    add_test(suite, says_what_is_turned_off);
    return suite;
}
