/* A user's regex: PCRE2, UTF-8, unanchored. A $ within a name stands for itself. Immutable, so any thread may
 * search; not signal-safe. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct regex;

enum regex_result {
    REGEX_NO_MATCH,
    REGEX_MATCH,
    REGEX_GAVE_UP, /* the search took more than a millisecond of CPU, or too much memory */
};

struct regex_capture {
    const char *start; /* in the text that was searched */
    size_t length;     /* 0 also if the group took no part in the match */
};

/* option is the name of the option that gave the pattern, for error messages. Keeps no pointer to either.
 * NULL, with err set, if the pattern does not compile. */
struct regex *regex_new(const char *option, const char *pattern, struct error *err);
void regex_free(struct regex *regex); /* accepts NULL */

/* Whether regex_new would succeed. If not, err is set. */
bool regex_check(const char *option, const char *pattern, struct error *err);

bool regex_has_capture(const struct regex *regex);

/* text is strict UTF-8. On a match, sets *first to the first capture, unless first is NULL. Backtracks on
 * the heap, so it is safe on an application thread with a small stack. If memory is short, calls oom_note and
 * returns REGEX_GAVE_UP. */
enum regex_result regex_search(const struct regex *regex, const char *text, struct regex_capture *first);
