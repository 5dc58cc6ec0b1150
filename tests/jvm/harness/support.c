#include "tests/jvm/harness/support.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *text_of_list(const char *format, va_list arguments)
{
    char *text = NULL;
    ck_assert_int_ge(vasprintf(&text, format, arguments), 0);
    return text;
}

char *text_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_of_list(format, arguments);
    va_end(arguments);
    return text;
}

int count_in(const char *text, const char *part)
{
    int count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        count++;
    return count;
}

void expect_in(const char *text, const char *part)
{
    ck_assert_msg(strstr(text, part), "\"%s\" is missing from:\n%.2000s", part, text);
}

void expect_not_in(const char *text, const char *part)
{
    ck_assert_msg(!strstr(text, part), "\"%s\" should not be in:\n%.2000s", part, text);
}

int64_t next_number(const char **cursor)
{
    char *end = NULL;
    int64_t number = strtoll(*cursor, &end, 10);
    ck_assert_msg(end != *cursor, "expected a number at \"%.100s\"", *cursor);
    *cursor = end;
    return number;
}

int64_t number_after(const char *text, const char *label)
{
    expect_in(text, label);
    const char *cursor = strstr(text, label) + strlen(label);
    return next_number(&cursor);
}

char *read_file(const char *path)
{
    FILE *file = fopen(path, "re");
    ck_assert_msg(file, "cannot read %s", path);
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    ck_assert_msg(feof(file), "%s holds a NUL byte", path);
    ck_assert_int_eq(fclose(file), 0);
    return length < 0 ? text_of("%s", "") : text;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

void await_file(const char *path)
{
    int64_t deadline_ns = monotonic_ns() + 30 * NS_PER_S;
    while (!file_exists(path)) {
        ck_assert_msg(monotonic_ns() < deadline_ns, "%s never appeared", path);
        let_time_pass(5 * NS_PER_MS);
    }
}

void let_time_pass(int64_t ns)
{
    struct timespec length = timespec_of(ns);
    nanosleep(&length, NULL);
}

struct range time_between(struct moment start, struct moment end)
{
    return (struct range){.min_ns = end.before_ns - start.after_ns, .max_ns = end.after_ns - start.before_ns};
}

int core_count(void)
{
    cpu_set_t cores;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    return CPU_COUNT(&cores);
}
