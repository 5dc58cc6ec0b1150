/* Where files lie on one timeline, and which part of each a window takes. Only for input/. */
#pragma once

#include "input/combine/combine.h"

struct source {
    const char *path;
    struct profile *profile; /* NULL if it is to be read again */
    struct profile_times times;
    uint64_t ticks;
    uint64_t bucket_ticks; /* 0 if it has no timeline */

    /* Set by lineup_arrange. */
    uint64_t scale;           /* common ticks in one of its own */
    uint64_t first_tick;      /* common ticks, counted from the start of the earliest file */
    struct tick_range window; /* its own ticks; zeros for all */
    bool left_out;
};

struct time_alignment {
    struct source *sources;
    size_t count;

    /* Set by lineup_arrange. */
    struct profile_times times; /* of the result */
    uint64_t first_tick;        /* at which the result begins */
    uint64_t bucket_ticks;      /* 0 unless all have timelines */
    int64_t whole_ns;           /* the duration without a window */
    bool has_window, overlaps, mixes_intervals;
    size_t gaps;
    int64_t gaps_ns;
};

/* Sorts the sources by their start times. */
bool lineup_arrange(struct time_alignment *lineup, const struct selection *narrowing, struct error *err);

struct clock_text {
    char text[32];
};

/* Local time, as --from takes it. */
struct clock_text clock_text_of(int64_t unix_ns);
