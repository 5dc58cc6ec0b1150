#include "tests/jvm/harness/attach.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A JVM that a signal has killed leaves no crash report, so only its status tells what happened. */
static void fail_without_answer(const struct jvm *jvm)
{
    let_time_pass(NS_PER_S); /* a process closes its sockets before it can be waited for */
    int status = 0;
    if (waitpid(jvm->child.pid, &status, WNOHANG) != jvm->child.pid)
        ck_abort_msg("the JVM closed the connection without an answer, and is still there");
    if (WIFSIGNALED(status))
        ck_abort_msg("the JVM was killed by signal %d during a request", WTERMSIG(status));
    ck_abort_msg("the JVM exited with code %d during a request", WEXITSTATUS(status));
}

/* The exit codes of jattach and jcmd do not tell on every JDK whether the agent failed; their output does. */
static int load_agent(struct jvm *jvm, const char *command)
{
    jvm->last.before_ns = monotonic_ns();
    struct child tool = child_start(text_of("%s 2>&1", command));
    char *output = NULL;
    child_wait(&tool, &output);
    jvm->last.after_ns = monotonic_ns();

    if (strstr(output, "Unexpected EOF"))
        fail_without_answer(jvm);
    if (strstr(output, "return code: "))
        return (int)number_after(output, "return code: ");
    return (int)number_after(output, "JVM response code = 0\n"); /* JDK 8 */
}

static char *with_reply(const char *options)
{
    unlink("reply");
    return text_of("%s,reply=reply", options);
}

static char *take_reply(const char *options, int code, bool should_succeed)
{
    char *answer = read_file("reply");
    transcribe("%s", answer);
    ck_assert_msg((code == 0) == should_succeed, "%s returned %d:\n%.2000s", options, code, answer);
    ck_assert_msg((strncmp(answer, "error: ", strlen("error: ")) != 0) == should_succeed,
                  "%s returned %d, but answered:\n%.2000s", options, code, answer);
    return answer;
}

int attach_without_reply(struct jvm *jvm, const char *options)
{
    return load_agent(jvm, text_of("jattach %d load '%s' true '%s'", jvm->child.pid, jvm->library, options));
}

char *attach(struct jvm *jvm, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *options = text_of_list(format, arguments);
    va_end(arguments);
    return take_reply(options, attach_without_reply(jvm, with_reply(options)), true);
}

char *attach_refused(struct jvm *jvm, const char *options)
{
    return take_reply(options, attach_without_reply(jvm, with_reply(options)), false);
}

char *attach_by_jcmd(struct jvm *jvm, const char *options)
{
    /* Without the inner quotes, jcmd cuts the options at the first '='. */
    char *command = text_of("'%s/bin/jcmd' %d JVMTI.agent_load '%s' '\"%s\"'", test_env.jdk, jvm->child.pid,
                            jvm->library, with_reply(options));
    return take_reply(options, load_agent(jvm, command), true);
}

void await_timely_ticks(struct jvm *jvm, int64_t count)
{
    for (;;) {
        let_time_pass(50 * NS_PER_MS);
        const char *status = attach(jvm, "status");
        int64_t late = number_after(status, "\nlate ticks: ");
        if (number_after(status, "\nticks: ") - late >= count + earlier_of(3 * late, 9 * count))
            return;
    }
}
