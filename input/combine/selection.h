/* Which parts of some profile files to keep, as the options of `report` and `diff` give it. */
#pragma once

#include "filter/name_filter.h"
#include "input/combine/label_filter.h"
#include "profile/stack/stack_flags.h"

/* A value of --from, --to or --last. */
struct time_spec {
    enum time_spec_kind {
        TIME_NONE,
        TIME_OFFSET,     /* from the start of the timeline of all the files */
        TIME_BEFORE_END, /* counted back from the end of that timeline */
        TIME_UNIX,
        TIME_OF_DAY, /* local time since midnight, on the day of the recording */
    } kind;
    int64_t ns;
};

/* If all but interval_ns is zero, it keeps everything. */
struct selection {
    const struct name_filter *names; /* is given the thread's name if that is known, or else the pool's */
    unsigned states;                 /* 1 << state for each state that is kept */
    struct label_filter *labels;     /* or NULL */
    int64_t slower_than_ns;          /* 0 for all time, and not only that of requests */
    bool drops_idle;
    bool keeps_small_pools; /* so that `group` sees their own names */
    struct idle_test idle;
    char *idle_rules[MAX_IDLE_RULES]; /* their texts, for a note; NULL after the last */
    struct time_spec from, to;
    int64_t interval_ns; /* for each file that does not give its own */
    int64_t duration_ns; /* likewise */
};
