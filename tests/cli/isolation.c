/* JVMs in other namespaces and of other users. These tests need root. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "tests/cli/command.h"

#define UNSHARE "unshare --mount --pid --fork --kill-child"
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups"

static bool can_isolate(void)
{
    return can_run(text_of(UNSHARE " " AS_NOBODY " test -x '%s/bin/java'", test_env.jdk),
                   "root, unshare, and a JDK that the user nobody can run");
}

/* Starts a JVM as the user nobody, and as pid 1 of a namespace. Sets *pid to its pid outside the namespace.
 */
static struct jvm *contained_jvm(const char *tmp_options, pid_t *pid)
{
    return jvm_from_command(text_of(UNSHARE " '%s/../tests/cli/container.sh' '%s/java-test' %s " AS_NOBODY
                                            " '%s/bin/java' -cp /tmp/classes Console",
                                    test_env.build, test_env.build, tmp_options, test_env.jdk),
                            pid);
}

static char *tmp_of(pid_t pid)
{
    return text_of("/proc/%d/root/tmp", pid);
}

START_TEST(root_records_another_user_in_a_container)
{
    if (!can_isolate())
        return;
    pid_t pid;
    struct jvm *jvm = contained_jvm("rw", &pid);
    ck_assert_int_ne(access(text_of("/proc/%d/root/etc", pid), W_OK), 0);
    expect_in(wallprof(0, "list").out, text_of("\n%d ", pid));
    wallprof(0, "record %d -d 100ms -o %%p.collapsed", pid);
    ck_assert_int_gt(worker_ticks(text_of("%d.collapsed", pid)), 0);
    ck_assert_str_eq(run("stat -c %%u:%%g %d.collapsed", pid), text_of("0:%u\n", getegid()));

    /* Root in a container has no CAP_SYS_PTRACE. */
    run("setpriv --bounding-set -sys_ptrace %s start %d", command_path(), pid);
    let_time_pass(50 * NS_PER_MS);
    wallprof(0, "stop %d -o stopped.collapsed", pid);
    ck_assert_int_gt(worker_ticks("stopped.collapsed"), 0);
    expect_tidy(tmp_of(pid));
    jvm_finish(jvm);
}
END_TEST

START_TEST(the_folder_is_private_and_goes_with_a_signal)
{
    if (!can_isolate())
        return;
    pid_t pid;
    struct jvm *jvm = contained_jvm("rw", &pid);
    freeze(pid);
    struct child command = child_start(text_of("%s status %d --timeout 1h 2>&1", command_path(), pid));
    while (outcome_of("test -S %s/.wallprof-*/socket", tmp_of(pid)).code != 0)
        let_time_pass(5 * NS_PER_MS);
    ck_assert_str_eq(run("stat -c '%%u %%a' %s/.wallprof-* %s/.wallprof-*/*", tmp_of(pid), tmp_of(pid)),
                     "65534 700\n65534 700\n65534 700\n");
    kill(command.pid, SIGINT);
    ended(&command, 128 + SIGINT);
    expect_tidy(tmp_of(pid));
    kill(pid, SIGCONT);
    jvm_finish(jvm);
}
END_TEST

START_TEST(links_lead_nowhere)
{
    if (!can_isolate())
        return;
    pid_t pid;
    struct jvm *jvm = contained_jvm("rw", &pid);
    char outside[] = "/tmp/wallprof-test-XXXXXX"; /* which the container's /tmp hides */
    ck_assert_ptr_nonnull(mkdtemp(outside));
    run("chmod 777 %s", outside);
    run("ln -s %s %s/link", outside, tmp_of(pid));
    refused(3, "cannot open the JVM's /tmp/link", "status %d --tmpdir /tmp/link", pid);

    run("ln -s %s/made %s/.attach_pid1", outside, tmp_of(pid));
    refused(3, "cannot make /tmp/.attach_pid1", "status %d", pid);
    run("mv %s/.attach_pid1 %s/.java_pid1", tmp_of(pid), tmp_of(pid));
    refused(3, "is not the socket of JVM", "status %d", pid);
    run("rmdir %s", outside);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_tmp_that_is_noexec_or_read_only)
{
    if (!can_isolate())
        return;
    pid_t pid;
    struct jvm *jvm = contained_jvm("noexec", &pid);
    refused(3, "mounted noexec", "record %d", pid);
    wallprof(0, "record %d -d 100ms --tmpdir /tmp/exec -o a.collapsed", pid);
    ck_assert_int_gt(worker_ticks("a.collapsed"), 0);
    expect_tidy(text_of("%s/exec", tmp_of(pid)));
    jvm_finish(jvm);

    run("rmdir new-tmp");
    jvm = contained_jvm("ro", &pid);
    refused(3, "/tmp is read-only", "record %d", pid);
    refused(3, "HotSpot needs it", "record %d --tmpdir /tmp/exec", pid);
    jvm_finish(jvm);
}
END_TEST

START_TEST(a_user_reaches_only_their_own)
{
    if (!can_isolate())
        return;
    char home[] = "/tmp/wallprof-test-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(home));
    run("install -o 65534 %s %s", command_path(), home);
    run("chown 65534 %s", home);
    char *command = text_of(AS_NOBODY " env -C %s ./wallprof", home);
    pid_t pid;
    struct jvm *own = contained_jvm("rw", &pid);
    struct jvm *roots = jvm_with_workers(NULL);

    struct outcome denied = outcome_of("%s record %d", command, roots->child.pid);
    ck_assert_int_eq(denied.code, 3);
    expect_in(denied.err, "no permission");
    char *list = run("%s list", command);
    expect_in(list, text_of("\n%d ", pid));
    expect_not_in(list, text_of("\n%d ", roots->child.pid));
    run("%s record %d -d 100ms -o a.collapsed", command, pid);
    ck_assert_int_gt(worker_ticks(text_of("%s/a.collapsed", home)), 0);
    run("rm -r %s", home);
    jvm_finish(roots);
    jvm_finish(own);
}
END_TEST

/* Just opening a device can have effects. A named pipe stands in for one. */
START_TEST(a_special_file_is_never_opened)
{
    if (!can_isolate())
        return;
    pid_t pid;
    struct jvm *jvm = contained_jvm("rw", &pid);
    int opens = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    const char *const names[] = {".attach_pid1", "hsperfdata_nobody/1"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        char *path = text_of("%s/%s", tmp_of(pid), names[i]);
        run("sh -c 'rm -f %s; mkfifo %s; chown 65534 %s'", path, path, path);
        ck_assert_int_ge(inotify_add_watch(opens, path, IN_CLOSE_WRITE | IN_CLOSE_NOWRITE), 0);
    }
    refused(3, "not its user's plain file", "status %d", pid);
    char events[256];
    ck_assert_int_eq(read(opens, events, sizeof events), -1);
    jvm_finish(jvm);
}
END_TEST

/* Starts a JVM as the user nobody, with CAP_NET_BIND_SERVICE. Linux then hides most of /proc/PID from that
 * user's other processes. home has the classes. */
static struct jvm *service(const char *home, const char *flags)
{
    return jvm_from_command(text_of(AS_NOBODY
                                    " --inh-caps +net_bind_service --ambient-caps +net_bind_service "
                                    "'%s/bin/java' -cp %s %s",
                                    test_env.jdk, home, flags),
                            NULL);
}

/* Makes a folder of the user nobody with the command and the classes. */
static char *make_home(void)
{
    char *home = text_of("/tmp/wallprof-test-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(home));
    run("cp %s '%s'/java-test/*.class %s", command_path(), test_env.build, home);
    run("chown -R 65534 %s", home);
    return home;
}

START_TEST(a_service_with_a_capability)
{
    if (!can_isolate())
        return;
    char *home = make_home();
    char *command = text_of(AS_NOBODY " env -C %s ./wallprof", home);
    struct jvm *jvm = service(home, "Console");
    int pid = jvm->child.pid;
    ck_assert_int_ne(outcome_of(AS_NOBODY " cat /proc/%d/maps", pid).code, 0);
    char *line = run("sh -c '%s list | grep \"^%d \"'", command, pid);
    expect_in(line, " Console\n");
    expect_not_in(line, "?");
    run("%s record %d -d 100ms -o a.collapsed", command, pid);
    ck_assert_int_gt(worker_ticks(text_of("%s/a.collapsed", home)), 0);

    char *agent_maps = run("grep libwallprof /proc/%d/maps", pid);
    run("%s status %d", command, pid);
    wallprof(0, "record %d -d 100ms -o b.collapsed", pid);
    ck_assert_int_gt(worker_ticks("b.collapsed"), 0);
    ck_assert_str_eq(run("grep libwallprof /proc/%d/maps", pid), agent_maps);
    jvm_finish(jvm);
    run("rm -r %s", home);
}
END_TEST

START_TEST(a_service_with_a_capability_and_its_own_tmp)
{
    if (!can_isolate())
        return;
    char *home = make_home();
    pid_t pid;
    struct jvm *jvm =
        jvm_from_command(text_of(UNSHARE " '%s/../tests/cli/container.sh' '%s/java-test' rw " AS_NOBODY
                                         " --inh-caps +net_bind_service --ambient-caps +net_bind_service "
                                         "'%s/bin/java' -cp /tmp/classes Console",
                                 test_env.build, test_env.build, test_env.jdk),
                         &pid);
    struct outcome denied = outcome_of(AS_NOBODY " %s/wallprof status %d", home, pid);
    ck_assert_int_eq(denied.code, 3);
    expect_in(denied.err, "has a /tmp of its own");
    wallprof(0, "status %d", pid);
    jvm_finish(jvm);
    run("rm -r %s", home);
}
END_TEST

START_TEST(root_reads_the_jvms_files_as_its_user)
{
    if (!can_isolate() || test_env.jdk_version == 8) /* 8 has no @files */
        return;
    char *home = make_home();
    run("sh -c 'echo Console >%s/options; chmod 644 %s/options'", home, home);
    struct jvm *jvm = service(home, text_of("-XX:-UsePerfData @%s/options", home));
    char *list = text_of("sh -c \"%s list | grep '^%d '\"", command_path(), jvm->child.pid);
    expect_in(run("%s", list), " Console\n");
    run("chmod 600 %s/options", home);
    expect_in(run("%s", list), "(unknown, in java)");
    jvm_finish(jvm);
    run("rm -r %s", home);
}
END_TEST

Suite *isolation_suite(void)
{
    Suite *suite = suite_create("isolation");
    add_test(suite, root_records_another_user_in_a_container);
    add_test(suite, the_folder_is_private_and_goes_with_a_signal);
    add_test(suite, links_lead_nowhere);
    add_test(suite, a_tmp_that_is_noexec_or_read_only);
    add_test(suite, a_user_reaches_only_their_own);
    add_test(suite, a_special_file_is_never_opened);
    add_test(suite, a_service_with_a_capability);
    add_test(suite, a_service_with_a_capability_and_its_own_tmp);
    add_test(suite, root_reads_the_jvms_files_as_its_user);
    return suite;
}
