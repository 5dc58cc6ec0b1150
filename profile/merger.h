/* The state of one merge. Only for merge.c and merge_requests.c. */
#pragma once

#include "profile/merge_settings.h"
#include "profile/stack/stack_remap.h"

struct merger {
    const struct profile *from;
    struct profile *to;
    struct stack_remap remap;
    const struct merge *merge;
    uint64_t scale;
    uint64_t width;      /* of the buckets of `from` */
    uint64_t first, end; /* of the window, in ticks of `from` */
    uint64_t duration;   /* of `from`, in its ticks */
};

/* Changes the ids of the sample's stacks and chain to those in `to`. */
void merger_copy_stacks(struct merger *merger, struct sample *sample);

/* A tick of the window as a tick of `to`, limited so that no sum or difference overflows, whatever a file
 * holds. */
int64_t merged_tick(int64_t tick, const struct merge *merge);
