/* Adds a part of one profile to another. */
#pragma once

#include "profile/profile.h"
#include "profile/request/request.h"

struct hang_row;
struct hop;
struct latency_row;
struct runs;
struct sample;

/* The smallest range of whole buckets that covers the part of wanted within a profile's duration. Its length
 * is 0 if there is no such part. If the profile has no timeline (bucket_ticks is 0), it is the whole
 * duration.
 */
struct tick_range merge_window(const struct profile_times *times, uint64_t bucket_ticks,
                               struct tick_range wanted);

/* As merge_window, with the times and buckets of profile. */
struct tick_range profile_window(const struct profile *profile, struct tick_range wanted);

struct merge {
    struct tick_range window; /* in ticks of `from`, as merge_window gives it; zeros for all */
    uint64_t offset;          /* the tick of `to` at which the window begins */
    uint64_t scale;           /* how many ticks of `to` make one tick of `from`; 0 means 1 */
    bool heaviest_first;      /* for a `to` that may fill up: see profile_next_heavy_sample */
    /* The samples are not those of `from`, but the steps of the requests that are kept, times their weights.
     */
    bool makes_samples_of_steps;
    void *context;
    /* Is called for each sample with the ticks that would be added, and may change the labels. If it returns
     * false, the sample is left out. NULL keeps all samples. */
    bool (*choose)(void *context, struct profile_labels *labels, uint32_t stack, uint64_t ticks);
    void (*change_hop)(void *context, struct hop *hop); /* for each hop of a sample's chain; may be NULL */
    /* As choose, for a thread of a hang. A hang is kept whole if any of its threads is chosen. */
    bool (*choose_hang_row)(void *context, struct hang_row *row);
    /* Each of the next four may be NULL. The last two are called after all samples have been added. */
    /* Says whether a request or a single wait is kept, and may change its flags and `unseen`. Those of pools
     * without samples are never kept. */
    bool (*choose_request)(void *context, enum request_list list, struct request *request);
    void (*change_step)(void *context, struct profile_labels *labels, uint32_t stack); /* of a request */
    /* Says whether the counts of latency.h are made anew from the kept requests, for a pool of `to`. They may
     * then be estimates. */
    bool (*recounts_pool)(void *context, const char *pool);
    bool (*choose_counts)(void *context, struct latency_row *row); /* for the rows of the other pools */
    /* Gives the name under which a pool's figures over time and counts of requests are added. NULL keeps the
     * names. */
    const char *(*rename_pool)(void *context, const char *pool);
};

/* Adds the samples, the requests, the figures over time, and the pools' facts as pool_facts_of_part gives
 * them. The caller sets times and comments. `to` loses its timeline if `from` has none. False, with err set,
 * if memory is short; some samples may have been added. */
bool profile_merge(struct profile *to, const struct profile *from, const struct merge *merge,
                   struct error *err);

/* As profile_merge, with the result of runs_new(from), and so it cannot fail. */
void profile_merge_runs(struct profile *to, const struct profile *from, const struct runs *runs,
                        const struct merge *merge);

/* Repeats in `to` the calls of profile_set_home that `from` has had. */
void profile_copy_homes(struct profile *to, const struct profile *from);

struct heavy_cursor {
    size_t position;
    unsigned round;
};

/* As profile_next_sample, but roughly in the order of falling ticks. *cursor starts zeroed. */
bool profile_next_heavy_sample(const struct profile *profile, struct heavy_cursor *cursor,
                               struct sample *sample);

/* Makes a supplement: an empty profile with the same buckets, which collects new ticks while profile is being
 * written. NULL, with err set, if memory is short. */
struct profile *profile_new_supplement(const struct profile *profile, size_t limit_bytes, struct error *err);

/* Adds all of a supplement to its profile. False if memory is short, and then nothing is added. */
bool profile_take_supplement(struct profile *profile, const struct profile *supplement);
