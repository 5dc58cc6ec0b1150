/* Makes one profile of the chosen parts of several files. */
#pragma once

#include "filter/name_filter.h"
#include "profile/stack_flags.h"

struct time_spec {
    enum moment_kind {
        MOMENT_NONE,
        MOMENT_OFFSET, /* on the timeline of all the files */
        MOMENT_UNIX,
        MOMENT_OF_DAY, /* local time since midnight, on the day of the recording */
    } kind;
    int64_t ns;
};

/* With zeros for all but interval_ns, it keeps everything. */
struct selection {
    const struct name_filter *names; /* judges the thread's name if it is known, or else the pool's */
    unsigned states;                 /* 1 << state for each that is kept */
    bool drops_idle;
    struct idle_test idle;
    struct time_spec from, to;
    int64_t interval_ns; /* of each file that does not say */
    int64_t duration_ns; /* likewise */
};

/* Files lie on one timeline by their start times, with the gaps that none covers closed. What the user should
 * know of the result, such as the window that was really used, is in its first comments as notes; *note_count
 * tells how many. NULL, with err set, on failure. Otherwise err tells why if the names matched nothing, and
 * its message is "" if they did. */
struct profile *gather(const char *const *paths, size_t count, const struct selection *narrowing,
                       size_t *note_count, struct error *err);
