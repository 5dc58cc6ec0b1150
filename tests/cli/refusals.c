/* Processes that cannot be attached to. Each must live on. */
#include <signal.h>
#include <unistd.h>

#include "tests/cli/command.h"

/* A process that SIGQUIT would kill, with libraries of these names mapped. */
static struct child impostor(const char *libraries)
{
    struct child child = child_start(
        text_of("sh -c 'for name in %s; do cp \"$0\" $name; all=\"$all ./$name\"; done; "
                "LD_PRELOAD=$all exec sh -c \"echo ready; read line\"' '%s/test-cli/libwallprof.so'",
                libraries, test_env.build));
    await_line(&child, "ready");
    return child;
}

static void expect_alive(struct child *child)
{
    fputs("\n", child->input);
    fflush(child->input);
    ended(child, 0);
}

START_TEST(no_such_jvm)
{
    refused(3, "there is no process 2147483647", "record 2147483647");
    refused(3, "there is no process 99999999999999999999", "record 99999999999999999999");
    refused(3, "there is no process 0", "record 0");
    refused(3, "no JVM that you may attach to runs 'NoSuchMain'", "record NoSuchMain");
}
END_TEST

START_TEST(not_a_hotspot_on_a_known_libc)
{
    const char *const cases[][2] = {{"libother.so", "is not a JVM"},
                                    {"libjvm.so", "not ready for SIGQUIT"},
                                    {"libjvm.so libc-2.1.so", "runs on glibc 2.1,"},
                                    {"libjvm.so libj9vm29.so", "OpenJ9"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct child child = impostor(cases[i][0]);
        refused(3, cases[i][1], "record %d --timeout 100ms", child.pid);
        expect_alive(&child);
    }
}
END_TEST

START_TEST(a_name_that_picks_two)
{
    char *name = text_of("twin-%d", getpid());
    run("sh -c 'echo Main-Class: Console >manifest'");
    run("'%s/bin/jar' cfm %s.jar manifest -C '%s/java-test' .", test_env.jdk, name, test_env.build);
    struct jvm *twins[2];
    for (int i = 0; i < COUNT_OF(twins); i++)
        twins[i] = jvm_from_command(text_of("'%s/bin/java' -jar %s.jar", test_env.jdk, name), NULL);
    refused(3, "2 JVMs run", "status %s", name);
    for (int i = 0; i < COUNT_OF(twins); i++)
        jvm_finish(twins[i]);
}
END_TEST

START_TEST(a_stopped_jvm)
{
    struct jvm *jvm = jvm_with_workers(NULL);
    for (int attached = 0; attached < 2; attached++) {
        freeze(jvm->child.pid);
        refused(3, "is stopped", "start %d --timeout 100ms", jvm->child.pid);
        jvm_signal(jvm, SIGCONT);
        ck_assert_str_eq(wallprof(0, "status %d", jvm->child.pid).out, "state: idle\n");
    }
    struct child command = recording("%d -d 1h --timeout 2s -o a.collapsed", jvm->child.pid);
    freeze(jvm->child.pid);
    kill(command.pid, SIGINT);
    char *messages = ended(&command, 3);
    expect_in(messages, "is stopped");
    expect_in(messages,
              text_of("keeps the whole recording for a while: see `wallprof status %d`", jvm->child.pid));
    jvm_signal(jvm, SIGCONT);
    expect_in(wallprof(0, "status %d", jvm->child.pid).out, "kept: for ");
    jvm_finish(jvm);
}
END_TEST

START_TEST(an_agent_of_another_version)
{
    struct jvm *jvm = jvm_launch(
        (struct launch){.agent = "", .library = text_of("%s/test-cli/libwallprof.so", test_env.build)});
    refused(3, "another version: 99.0_[2J", "record %d", jvm->child.pid);
    jvm_finish(jvm);
}
END_TEST

Suite *refusals_suite(void)
{
    Suite *suite = suite_create("refusals");
    add_test(suite, no_such_jvm);
    add_test(suite, not_a_hotspot_on_a_known_libc);
    add_test(suite, a_name_that_picks_two);
    add_test(suite, a_stopped_jvm);
    add_test(suite, an_agent_of_another_version);
    return suite;
}
