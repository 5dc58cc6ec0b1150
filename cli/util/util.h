/* What all of the command's files share. Unlike the agent, the command may exit when memory is short. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* In docs/command.md and the manual page too. */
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

/* Returns what was just allocated, or exits if that is NULL. */
void *xcheck(void *memory) __attribute__((returns_nonnull));

/* The caller frees these two. */
char *text_new(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *text_for_terminal(const char *text); /* one line of strict UTF-8 with no control character */

bool is_number(const char *text);        /* one or more digits, and nothing else */
const char *last_part(const char *path); /* after its last '/' */

/* The rest of an open file and a NUL, for the caller to free. Closes the file; length may be NULL. NULL if
 * file is -1, cannot be read or has more than 64 MB. */
char *read_and_close(int file, size_t *length);

/* Closes *file unless it is -1, and makes it -1. Keeps errno. */
void close_file(int *file);
