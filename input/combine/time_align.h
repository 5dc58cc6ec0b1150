/* Places files on one timeline, and finds the part of each that --from and --to select. The timeline counts
 * common ticks, whose interval divides those of all the files. */
#pragma once

#include "input/combine/selection.h"
#include "profile/time/gaps.h"

/* One input file. */
struct source_file {
    const char *path;
    struct profile *profile; /* NULL if it is to be read again */
    struct profile_times times;
    uint64_t ticks;
    uint64_t bucket_ticks; /* 0 if it has no timeline */
    struct gap *gaps;      /* those of a file that was itself merged; the owner of the struct frees them */
    size_t gap_count;

    /* Set by time_align. */
    uint64_t scale;           /* common ticks in one tick of the file */
    uint64_t first_tick;      /* common ticks, counted from the start of the earliest file */
    struct tick_range window; /* in the file's ticks; zeros for all */
    bool left_out;            /* the file lies outside the window */
};

/* Takes over the profile. False if memory is short. */
bool source_file_init(struct source_file *source, const char *path, struct profile *profile);

struct time_alignment {
    struct source_file *sources;
    size_t count;

    /* Set by time_align. */
    struct profile_times times; /* of the result */
    uint64_t first_tick;        /* at which the result begins */
    uint64_t bucket_ticks;      /* 0 unless all have timelines */
    int64_t whole_ns;           /* the duration without a window */
    int64_t end_unix_ns;        /* likewise, the end; 0 if it is not known */
    bool has_window, overlaps, mixes_intervals;
    size_t gaps;
    int64_t gaps_ns;
};

/* Also sorts the sources by their start times. False, with err set, if the files are too long to add up or
 * the window cannot be cut. */
bool time_align(struct time_alignment *alignment, const struct selection *selection, struct error *err);

struct clock_text {
    char text[32];
};

/* Local time, as --from takes it. */
struct clock_text clock_text_of(int64_t unix_ns);
