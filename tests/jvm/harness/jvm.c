#include "tests/jvm/harness/jvm.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Flags that keep a JDK's own warnings off stderr. */
static const char *quiet_flags(void)
{
    return test_env.jdk_version >= 21 ? "-XX:+EnableDynamicAgentLoading --enable-native-access=ALL-UNNAMED"
                                      : "";
}

static struct jvm *spawn(struct launch launch)
{
    struct jvm *jvm = calloc(1, sizeof *jvm);
    ck_assert_ptr_nonnull(jvm);
    jvm->library = launch.library ? launch.library : test_env.library;
    const char *agent = launch.agent ? text_of("'-agentpath:%s=%s'", jvm->library, launch.agent) : "";
    const char *class_path = text_of("%s/java-test:%s/java-test-jdk21:%s/java-test-servers:%s",
                                     test_env.build, test_env.build, test_env.build, test_env.server_jars);

    jvm->last.before_ns = monotonic_ns();
    jvm->child =
        child_start(text_of("%s '%s/bin/java' -XX:-UsePerfData %s %s %s '-Djava.library.path=%s/test-jvm' "
                            "-cp '%s' Console 2>stderr",
                            launch.wrapper ? launch.wrapper : "", test_env.jdk, agent,
                            launch.flags ? launch.flags : "", quiet_flags(), test_env.build, class_path));
    return jvm;
}

static const char *read_answer(struct jvm *jvm)
{
    char *line = NULL;
    size_t capacity = 0;
    ck_assert_msg(getline(&line, &capacity, jvm->child.output) > 0, "the JVM ended without an answer");
    jvm->last.after_ns = monotonic_ns();
    line[strcspn(line, "\n")] = '\0';
    transcribe("%s", line);
    if (strncmp(line, "= ", 2) != 0) {
        /* If this is a crash, its report is still being written. */
        let_time_pass(NS_PER_S);
        ck_abort_msg("the JVM printed \"%.200s\" on stdout", line);
    }
    return line + 2;
}

struct jvm *jvm_launch(struct launch launch)
{
    struct jvm *jvm = spawn(launch);
    ck_assert_str_eq(read_answer(jvm), "ready");
    return jvm;
}

static void close_input(struct jvm *jvm)
{
    fclose(jvm->child.input);
    jvm->child.input = NULL;
}

char *jvm_launch_refused(const char *agent)
{
    struct jvm *jvm = spawn((struct launch){.agent = agent});
    close_input(jvm);
    char *output = NULL;
    int code = child_wait(&jvm->child, &output);
    free(jvm);
    ck_assert_msg(code == 1, "with %s the exit code is %d, not 1", agent, code);
    expect_not_in(output, "= ready");
    return jvm_stderr();
}

const char *jvm_call(struct jvm *jvm, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *call = text_of_list(format, arguments);
    va_end(arguments);

    transcribe("> %s", call);
    jvm->last.before_ns = monotonic_ns();
    ck_assert(fprintf(jvm->child.input, "%s\n", call) > 0 && fflush(jvm->child.input) == 0);
    return read_answer(jvm);
}

int64_t jvm_number(struct jvm *jvm, const char *call)
{
    const char *answer = jvm_call(jvm, "%s", call);
    return next_number(&answer);
}

void jvm_signal(struct jvm *jvm, int signal)
{
    ck_assert_int_eq(kill(jvm->child.pid, signal), 0);
}

void jvm_finish(struct jvm *jvm)
{
    jvm->last.before_ns = monotonic_ns();
    close_input(jvm);
    jvm_expect_exit(jvm, 0);
}

void jvm_expect_exit(struct jvm *jvm, int code)
{
    char *output = NULL;
    int actual = child_wait(&jvm->child, &output);
    jvm->last.after_ns = monotonic_ns();
    ck_assert_msg(*output == '\0', "the JVM printed on stdout:\n%.2000s", output);
    ck_assert_msg(actual == code, "the JVM's exit code is %d, not %d", actual, code);
}

char *jvm_stderr(void)
{
    return read_file("stderr");
}
