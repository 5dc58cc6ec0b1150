/* Helpers for all of the command. Unlike the agent, the command may exit when memory is short. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* The exit codes. The manual and packaging/wallprof.1.in list them too. */
enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_UNREACHABLE = 3,
    STATUS_UNMATCHED = 4,
    STATUS_JVM_ENDED = 5,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128, /* plus its number */
};

/* Prints err's message on stderr. Returns status. */
int report_error(int status, const struct error *err);
void report_warning(const struct error *warning);

/* Takes the result of an allocation and returns it. Exits the command if it is NULL. */
void *xcheck(void *memory) __attribute__((returns_nonnull));

/* The caller frees the results of these two functions. */
char *text_new(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *text_for_terminal(const char *text); /* one line of strict UTF-8 with no control character */

bool is_number(const char *text); /* one or more digits, and nothing else */

/* Reads the rest of a file and closes it. Returns the bytes followed by a NUL, for the caller to free; length
 * may be NULL. Returns NULL if file is -1, cannot be read or has more than 64 MB. */
char *read_and_close(int file, size_t *length);

/* Fills bytes from /dev/urandom. Returns false, with errno set, on failure. */
bool read_random(void *bytes, size_t length);

/* Closes *file unless it is -1, and sets it to -1. Preserves errno. */
void close_file(int *file);
