/* Text, files and time for the tests. Like the rest of the harness, these fail the test instead of returning
 * an error. Each test is a short-lived process, so nothing is freed. */
#pragma once

#include <check.h>
#include <stdarg.h>
#include <stdbool.h>

#include "base/clock.h"

#define PRINTF_LIKE(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

char *text_of(const char *format, ...) PRINTF_LIKE(1);
char *text_of_list(const char *format, va_list arguments);
int count_in(const char *text, const char *part);
void expect_in(const char *text, const char *part);
void expect_not_in(const char *text, const char *part);

/* The number at *cursor, which moves past it. */
int64_t next_number(const char **cursor);
int64_t number_after(const char *text, const char *label);

char *read_file(const char *path);
bool file_exists(const char *path);
void await_file(const char *path);

/* Sleeps while samples gather. Do not use it to guess when something has happened. */
void let_time_pass(int64_t ns);

/* Something happened at some moment from before_ns to after_ns, on the monotonic clock. */
struct moment {
    int64_t before_ns;
    int64_t after_ns;
};

/* What is known of a length of time. */
struct range {
    int64_t min_ns;
    int64_t max_ns;
};

struct range time_between(struct moment start, struct moment end);

/* The processors that this process, and so a JVM under test, may run on. */
int core_count(void);
