#include "tests/cli/command.h"

#include <stdlib.h>
#include <string.h>

#include "tests/cli/sanitizers.h"

char *command_path(void)
{
    sanitizer_reports_name_test();
    return text_of("'%s/asan/wallprof'", test_env.build);
}

char *plain_command_path(void)
{
    return text_of("'%s/wallprof'", test_env.build);
}

static struct outcome run_line(const char *line)
{
    struct child child = child_start(text_of("%s 2>command-stderr </dev/null", line));
    struct outcome outcome = {0};
    outcome.code = child_wait(&child, &outcome.out);
    outcome.err = read_file("command-stderr");
    transcribe("%s", outcome.err);
    return outcome;
}

struct outcome outcome_of(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *line = text_of_list(format, values);
    va_end(values);
    return run_line(line);
}

static struct outcome run_expecting(int code, const char *arguments)
{
    struct outcome outcome = outcome_of("%s %s", command_path(), arguments);
    ck_assert_msg(outcome.code == code, "`wallprof %.300s` ended with %d, not %d:\n%.2000s", arguments,
                  outcome.code, code, outcome.err);
    return outcome;
}

struct outcome wallprof(int code, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *arguments = text_of_list(format, values);
    va_end(values);
    return run_expecting(code, arguments);
}

void refused(int code, const char *cause, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *arguments = text_of_list(format, values);
    va_end(values);
    struct outcome outcome = run_expecting(code, arguments);
    expect_in(outcome.err, cause);
    ck_assert_str_eq(outcome.out, "");
}

char *await_line(struct child *child, const char *part)
{
    char *line = NULL;
    size_t capacity = 0;
    do {
        ck_assert_msg(getline(&line, &capacity, child->output) > 0, "the output ended before \"%s\"", part);
        transcribe("%s", line);
    } while (!strstr(line, part));
    return line;
}

struct child recording(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *arguments = text_of_list(format, values);
    va_end(values);
    struct child child = child_start(text_of("%s record %s 2>&1", command_path(), arguments));
    await_line(&child, "wallprof: recording ");
    return child;
}

char *ended(struct child *child, int code)
{
    char *output = NULL;
    int actual = child_wait(child, &output);
    ck_assert_msg(actual == code, "the exit code is %d, not %d:\n%.2000s", actual, code, output);
    return output;
}

struct jvm *jvm_with_workers(const char *flags)
{
    struct jvm *jvm = jvm_launch((struct launch){.flags = flags});
    jvm_call(jvm, "Pools.park worker 3");
    return jvm;
}

struct jvm *jvm_from_command(const char *command, pid_t *pid)
{
    struct jvm *jvm = calloc(1, sizeof *jvm);
    ck_assert_ptr_nonnull(jvm);
    jvm->child = child_start(text_of("%s 2>stderr", command));
    if (pid)
        *pid = (pid_t)strtol(await_line(&jvm->child, ""), NULL, 10);
    ck_assert_str_eq(await_line(&jvm->child, ""), "= ready\n");
    jvm_call(jvm, "Pools.park worker 3");
    return jvm;
}

char *java_command(void)
{
    return text_of("'%s/bin/java' -cp '%s/java-test'", test_env.jdk, test_env.build);
}

int64_t worker_ticks(const char *path)
{
    struct folded *profile = folded_read(path, 10);
    expect_always_in(profile, "worker-*", ";Threads.parkForever;");
    return ticks_of(profile, "worker-*", NULL);
}

int64_t parked_ticks(const char *path)
{
    return ticks_of(folded_read(path, 10), "worker-*", ";Threads.parkForever;");
}

void expect_tidy(const char *folder)
{
    char *names = run("ls -A '%s'", folder);
    expect_not_in(names, ".wallprof-");
    expect_not_in(names, ".attach_pid");
}

bool can_run(const char *probe, const char *want)
{
    if (run_line(probe).code == 0)
        return true;
    skip_test(want);
    return false;
}
