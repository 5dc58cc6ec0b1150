/* When the command sends SIGQUIT. jvm_finish fails if the JVM has died or printed a thread dump. */
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/cli/command.h"

/* host is a build of mocks/host.c. */
static struct jvm *hosted_jvm(const char *host, const char *options)
{
    char *libjvm = run("find -L '%s' -path '*/server/libjvm.so' -print -quit", test_env.jdk);
    *strchr(libjvm, '\n') = '\0';
    return jvm_from_command(text_of("'%s/test-cli/%s' '%s' '-Djava.class.path=%s/java-test' %s",
                                    test_env.build, host, libjvm, test_env.build, options),
                            NULL);
}

START_TEST(a_host_that_handles_no_signal_is_recorded)
{
    struct jvm *jvm = hosted_jvm("host", "");
    wallprof(0, "record %d -d 100ms -o a.collapsed", jvm->child.pid);
    ck_assert_int_gt(worker_ticks("a.collapsed"), 0);
    jvm_finish(jvm);
}
END_TEST

START_TEST(only_force_runs_the_handler_of_a_host)
{
    /* A Java agent, for one, loads the launcher's library into any host. */
    char *libjli = run("find -L '%s' -name libjli.so -print -quit", test_env.jdk);
    *strchr(libjli, '\n') = '\0';
    setenv("LD_PRELOAD", libjli, true);
    struct jvm *jvm = hosted_jvm("host-with-handler", "");
    unsetenv("LD_PRELOAD");
    int pid = jvm->child.pid;
    refused(3, "host-with-handler may handle SIGQUIT itself, so none was sent; add --force", "record %d",
            pid);
    ck_assert(!file_exists(text_of("/tmp/.attach_pid%d", pid)));
    jvm_call(jvm, "Pools.park other 1");
    refused(3, "host-with-handler has probably taken the SIGQUIT", "record %d --force --timeout 1s", pid);
    ck_assert_str_eq(await_line(&jvm->child, ""), "SIGQUIT\n");

    /* To the command, this looks like a JVM in a long pause, which must get no second signal. */
    refused(3, "SIGQUIT of an earlier command", "record %d --force --timeout 1s", pid);
    jvm_finish(jvm);
    unlink(text_of("/tmp/.attach_pid%d", pid));
}
END_TEST

START_TEST(force_reaches_a_host_that_only_might_handle_it)
{
    run("cp '%s' libother.so", test_env.library); /* imports sigaction, as many libraries do */
    setenv("LD_PRELOAD", text_of("%s/libother.so", get_current_dir_name()), true);
    struct jvm *jvm = hosted_jvm("host", "");
    unsetenv("LD_PRELOAD");
    refused(3, "libother.so may handle SIGQUIT", "threads %d", jvm->child.pid);
    expect_in(wallprof(0, "threads %d --force", jvm->child.pid).out, "worker-*");
    expect_in(wallprof(0, "threads %d", jvm->child.pid).out, "worker-*");
    jvm_finish(jvm);
}
END_TEST

START_TEST(not_even_force_signals_a_host_with_xrs)
{
    const char *const hosts[] = {"host", "host-with-handler"};
    for (int i = 0; i < COUNT_OF(hosts); i++) {
        struct jvm *jvm = hosted_jvm(hosts[i], "-Xrs");
        expect_in(wallprof(0, "threads %d", jvm->child.pid).out, "worker-*");
        ck_assert_int_eq(unlink(text_of("/tmp/.java_pid%d", jvm->child.pid)), 0);
        refused(3, "-Xrs", "threads %d --force --timeout 100ms", jvm->child.pid);
        jvm_finish(jvm);
    }
}
END_TEST

/* Holds up the thread that acts on signals, as a long pause does. Returns its id. */
static pid_t hold_dispatcher(pid_t pid)
{
    char *path = run("grep -lF -e 'Signal Dispatch' -e 'Signal ..atcher' /proc/%d/task/*/comm", pid);
    pid_t thread = (pid_t)strtol(strstr(path, "task/") + strlen("task/"), NULL, 10);
    ck_assert_int_eq(ptrace(PTRACE_SEIZE, thread, NULL, NULL), 0);
    ck_assert_int_eq(ptrace(PTRACE_INTERRUPT, thread, NULL, NULL), 0);
    ck_assert_int_eq(waitpid(thread, NULL, __WALL), thread);
    return thread;
}

START_TEST(attaches_after_retries_in_a_long_pause)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    int pid = jvm->child.pid;
    pid_t dispatcher = hold_dispatcher(pid);
    refused(3, "opened no attach socket", "status %d --timeout 1s", pid);
    refused(3, "SIGQUIT of an earlier command", "status %d --timeout 1s", pid);
    ck_assert_int_eq(ptrace(PTRACE_DETACH, dispatcher, NULL, NULL), 0);
    char *socket_path = text_of("/tmp/.java_pid%d", pid);
    await_file(socket_path);

    /* The JVM has acted on that signal, so the note in the trigger must not hold back the next. */
    ck_assert_int_eq(unlink(socket_path), 0);
    ck_assert_str_eq(wallprof(0, "status %d", pid).out, "state: idle\n");
    ck_assert(!file_exists(text_of("/tmp/.attach_pid%d", pid)));
    jvm_finish(jvm);
}
END_TEST

/* Returns a socket that has the name of the JVM's, and does not listen. */
static int replace_socket(pid_t pid)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%d", pid);
    unlink(address.sun_path);
    int other = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(other, (struct sockaddr *)&address, sizeof address), 0);
    return other;
}

START_TEST(a_socket_that_is_not_the_jvms)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    int pid = jvm->child.pid;
    close(replace_socket(pid)); /* as if left by an earlier process */
    wallprof(0, "status %d", pid);
    int other = replace_socket(pid);
    refused(3, "refuses connections", "status %d --timeout 500ms", pid);
    ck_assert_int_eq(listen(other, 1), 0);
    struct outcome outcome = wallprof(3, "status %d", pid);
    expect_in(outcome.err, "of another process");
    expect_not_in(outcome.err, "remove");
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_kernel_that_shows_no_handlers)
{
    const char *gvisor = "runsc --root runsc --network=none --ignore-cgroups do";
    if (!can_run(text_of("%s true", gvisor), "root and gVisor's runsc"))
        return;
    FILE *script = fopen("inside.sh", "we");
    ck_assert_ptr_nonnull(script);
    fprintf(script,
            "cd /tmp; mkfifo in-$$ out-$$; %s Console <in-$$ >out-$$ & exec 3>in-$$ 4<out-$$\n"
            "echo Pools.park worker 3 >&3; read -r _ <&4; read -r _ <&4\n"
            "for _ in 1 2; do %s record $! -d 100ms --format collapsed -o - || exit; done\n"
            "exec 3>&-; cat <&4; wait $!\n",
            java_command(), command_path());
    fclose(script);
    char *output = run("%s sh '%s/inside.sh'", gvisor, get_current_dir_name());
    expect_in(output, ";Threads.parkForever;");
    expect_not_in(output, "Full thread dump");
}
END_TEST

Suite *sigquit_suite(void)
{
    Suite *suite = suite_create("sigquit");
    add_test(suite, a_host_that_handles_no_signal_is_recorded);
    add_test(suite, only_force_runs_the_handler_of_a_host);
    add_test(suite, force_reaches_a_host_that_only_might_handle_it);
    add_test(suite, not_even_force_signals_a_host_with_xrs);
    add_test(suite, attaches_after_retries_in_a_long_pause);
    add_test(suite, a_socket_that_is_not_the_jvms);
    add_test(suite, a_kernel_that_shows_no_handlers);
    return suite;
}
