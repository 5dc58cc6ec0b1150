/* A failure on its way up to an entry point, which reports it once. */
#pragma once

#include <stdbool.h>

struct error {
    char message[1024]; /* one sentence for the user: the cause, then what to do */
};

/* Sets err's message. Always false, so that a caller can `return fail(...)`. */
bool fail(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As fail, with ": " and the text of errno appended. */
bool fail_errno(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
