/* A profile: ticks for each stack and label set, with the stacks in a call tree. One thread at a time may
 * use it. All strings are strict UTF-8, and are copied. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "profile/labels.h"
#include "profile/stack/call_tree.h"

struct profile;

struct profile_times {
    int64_t interval_ns; /* what one tick stands for */
    int64_t start_unix_ns;
    int64_t duration_ns;
};

/* The duration in whole ticks; 0 if the duration or the interval is not known. */
static inline uint64_t duration_in_ticks(const struct profile_times *times)
{
    if (times->interval_ns <= 0 || times->duration_ns <= 0)
        return 0;
    return (uint64_t)(times->duration_ns / times->interval_ns);
}

/* The profile never holds more than limit_bytes, also while it grows. NULL, with err set, if memory is
 * short. */
struct profile *profile_new(size_t limit_bytes, struct error *err);
void profile_free(struct profile *profile); /* accepts NULL */

size_t profile_limit(const struct profile *profile);

/* Does not lower the limit below what the profile holds plus the part that is kept for new labels. */
void profile_set_limit(struct profile *profile, size_t limit_bytes);

/* A snapshot for a writer, at about the speed of memcpy. NULL, with err set, if memory is short. */
struct profile *profile_copy(const struct profile *profile, struct error *err);

/* The profile's stacks. They count against its limit. */
struct call_tree *profile_tree(struct profile *profile);

/* As call_tree_push, in the profile's tree. */
uint32_t profile_push(struct profile *profile, uint32_t caller, const struct profile_frame *frame);

/* Never loses a tick. If the sample does not fit, it is simplified in these steps until it does (see enum
 * label_drop): without the lock's owner, under STACK_OVERFLOW, without the thread and the lock, and under the
 * pool "[overflow]". Stacks cannot use up the memory that the later steps need. Ends the timeline, if any. */
void profile_add(struct profile *profile, const struct profile_labels *labels, uint32_t stack,
                 uint64_t ticks);

/* Consecutive ticks, counted from the profile's start. */
struct tick_range {
    uint64_t first_tick;
    uint64_t length; /* above 0 */
};

/* A value of figures.h. Counts and sums add up, also across the JVMs of merged files, and do not depend on
 * the interval. A window may get a part of them. So for the mean of a level, add the time that a reading
 * stands for as the count, and the level times that time as the sum. */
struct figure {
    uint64_t count;
    uint64_t sum;
    uint64_t max;
};

/* Makes the profile record when time was spent, in buckets of bucket_ticks. The buckets double in width
 * whenever there would be too many, or the timeline would take too much of the limit. Call it before adding
 * any ticks. */
void profile_begin_timeline(struct profile *profile, uint64_t bucket_ticks);

/* As profile_add, for ticks that are spread evenly over a range. Keeps the timeline. */
void profile_add_during(struct profile *profile, const struct profile_labels *labels, uint32_t stack,
                        uint64_t ticks, struct tick_range when);

/* The next four functions record facts about a pool. They do nothing if the pool does not fit. */

/* Gives a home to those of the pool's ticks that have none. */
void profile_set_home(struct profile *profile, const char *pool, const char *home);

/* Counts ticks that the pool's threads spent under names outside the filter. They count as busy time only if
 * the threads are known to come back. */
void profile_add_filtered_out(struct profile *profile, const char *pool, bool comes_back, uint64_t ticks);

/* Adds the time that the pool's threads ran on a CPU, and the time that they waited for one. */
void profile_add_cpu(struct profile *profile, const char *pool, int64_t ran_ns, int64_t queued_ns);

/* What was seen of a pool at some moment. Files store these bits, so they never change. */
enum pool_evidence {
    /* Each look at the pool's executor gives the first of these four that applies. */
    POOL_TASKS_WAITED = 1,
    POOL_HAD_ROOM = 2,       /* the next task would have got an idle thread or a new one */
    POOL_FINISHED_TASKS = 4, /* the worker had finished a task */
    POOL_IN_FIRST_TASK = 8,  /* it had not, and the queue was empty */

    POOL_NARROWED = 16,      /* a filter on a file has left out time of the pool that may be idle */
    POOL_PRORATED = 32,      /* its time outside the filter is a window's part of a longer recording's */
    POOL_OWN_NAME_KEPT = 64, /* a filter on a file matches the name under which its workers are idle */
};

void profile_add_evidence(struct profile *profile, const char *pool, unsigned evidence);

/* Makes writers leave out the stacks of idle time. That time still counts in a summary. */
void profile_drop_idle(struct profile *profile);

/* Makes a summary list up to so many pools and causes. With 0, it lists its usual number. */
void profile_set_top(struct profile *profile, uint32_t rows);

struct profile_threads {
    size_t matching; /* threads that match the filter at the end of the recording */
    size_t total;    /* 0 if it is not known */
};

void profile_set_threads(struct profile *profile, const struct profile_threads *threads);
void profile_set_times(struct profile *profile, const struct profile_times *times);

struct profile_times profile_times(const struct profile *profile);

/* A comment that begins with this is shown in a summary too. */
#define PROFILE_NOTE "note: "

/* Adds a line of free text, outside the limit. False, with err set, if memory is short. */
bool profile_comment(struct profile *profile, const char *text, struct error *err);

/* Marks the comments that programs read, and the notes that stop being true when a profile is narrowed or
 * merged. */
enum comment_kind {
    COMMENT_PLAIN,
    COMMENT_WINDOW,      /* says which part of a recording this is */
    COMMENT_NO_DURATION, /* says that a file did not give its duration */
    COMMENT_APPLICATION, /* see profile_set_application */
    COMMENT_GAP,         /* see time/gaps.h */
    COMMENT_REQUESTS,    /* says that the samples were made from some of the kept requests */
    COMMENT_KINDS,
};

bool profile_comment_of_kind(struct profile *profile, enum comment_kind kind, const char *text,
                             struct error *err);

#define PROFILE_APPLICATION "application: "

/* Says which methods are the application's, as a regex that compiles. It is kept as a comment, and so goes
 * into files and copies. False, with err set, if memory is short. */
bool profile_set_application(struct profile *profile, const char *pattern, struct error *err);

/* That regex, or NULL. Of merged files, the last one's counts. */
const char *profile_application(const struct profile *profile);

/* What an analysis must know about how the ticks were chosen. Notes say the same to people, but no result
 * may depend on the words of a note. */
struct profile_sampling {
    uint64_t max_weight;  /* the most virtual threads that one sampled thread stands for; 0 or 1 if none */
    bool states_left_out; /* only the time in some states was kept, so no pool can be called saturated */
};

/* Keeps the larger weight, and states_left_out once it has been set. */
void profile_add_sampling(struct profile *profile, const struct profile_sampling *sampling);

struct profile_totals {
    uint64_t ticks;
    uint64_t unknown_ticks;  /* ticks whose root frame begins with "[unknown" */
    uint64_t overflow_ticks; /* ticks under STACK_OVERFLOW */
    size_t samples;          /* distinct pairs of stack and label set */
    size_t bytes;            /* the memory that counts against the limit */
};

/* Takes constant time. */
struct profile_totals profile_totals(const struct profile *profile);

/* Whether oom_count has risen since the profile was made, so that stacks, labels or the timeline may have
 * been left out. */
bool profile_saw_oom(const struct profile *profile);
