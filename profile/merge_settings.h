/* Says which part of a profile a merge adds, where it goes, and how it is changed. See merge.h. */
#pragma once

#include "profile/profile.h"
#include "profile/request/request.h"

struct hang_row;
struct hop;
struct latency_row;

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
