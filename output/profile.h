/* A profile: ticks for each stack and label set, with the stacks in a call tree. One thread at a time may
 * use it. All strings are strict UTF-8, and are copied. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct profile;

/* A stack is the id of its leaf in the call tree. Ids stay valid for the profile's life. */
enum {
    STACK_ROOT = 0,     /* the empty stack, under which all others hang */
    STACK_OVERFLOW = 1, /* "[overflow]": stands in for whatever did not fit */
};

struct profile_frame {
    const char *function; /* "java.lang.Thread.run", or a bracketed word such as "[truncated]" */
    const char *file;     /* "" if there is none */
    int32_t line;         /* 0 if there is none */
};

struct profile_labels {
    const char *pool;
    const char *thread; /* NULL unless threads are kept apart */
};

struct profile_times {
    int64_t interval_ns; /* what one tick stands for */
    int64_t start_unix_ns;
    int64_t duration_ns;
};

/* The profile never holds more than limit_bytes, also while it grows. NULL, with err set, if memory is
 * short. */
struct profile *profile_new(size_t limit_bytes, struct error *err);
void profile_free(struct profile *profile); /* accepts NULL */

/* A snapshot for a writer, at about the speed of memcpy. NULL, with err set, if memory is short. */
struct profile *profile_copy(const struct profile *profile, struct error *err);

/* The stack made of caller with frame on top. STACK_OVERFLOW if it is new and does not fit, or if caller is
 * STACK_OVERFLOW. */
uint32_t profile_push(struct profile *profile, uint32_t caller, const struct profile_frame *frame);

/* stack if it has at most depth frames; otherwise its top depth frames on a root frame "[truncated]". A
 * "[truncated]" that is the root already does not count as a frame. May be STACK_OVERFLOW. */
uint32_t profile_cut(struct profile *profile, uint32_t stack, uint32_t depth);

/* Never loses a tick: what does not fit goes to STACK_OVERFLOW under the same labels, or else under the
 * same pool, or else under the pool "[overflow]". Stacks cannot use up the room that those need. */
void profile_add(struct profile *profile, const struct profile_labels *labels, uint32_t stack,
                 uint64_t ticks);

void profile_set_times(struct profile *profile, const struct profile_times *times);

/* Adds a line of free text, outside the limit. False, with err set, if memory is short. */
bool profile_comment(struct profile *profile, const char *text, struct error *err);

struct profile_totals {
    uint64_t ticks;
    uint64_t unknown_ticks;  /* those whose root frame begins with "[unknown" */
    uint64_t overflow_ticks; /* those under STACK_OVERFLOW */
    size_t samples;          /* distinct pairs of stack and label set */
    size_t bytes;            /* memory held */
};

/* Takes constant time. */
struct profile_totals profile_totals(const struct profile *profile);
