/* Groups stuck threads by their pool, stack and peer, for one report. */
#pragma once

#include "agent/hang/report.h"
#include "agent/platform/sampled_thread.h"

/* It starts zeroed, and is valid until the next pass. */
struct stuck_groups {
    size_t count;
    struct stuck_group {
        const struct sampled_thread *oldest;
        uint32_t threads;
        bool has_several_owners;
    } all[MAX_HANGS];
};

/* Leaves the thread out if it needs a new group and there is no room. */
void stuck_groups_add(struct stuck_groups *groups, const struct sampled_thread *sampled);

/* seed is for the ids of the hangs. */
void stuck_groups_report(const struct stuck_groups *groups, const struct label_texts *texts, uint64_t seed,
                         const struct hang_report *report);
