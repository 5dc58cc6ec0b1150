/* Groups stuck threads by their pool, stack and peer, for one report. */
#pragma once

#include "agent/hang/report.h"
#include "agent/sample/label_texts.h"
#include "agent/sample/thread_progress.h"
#include "agent/sample/thread_snapshot.h"

struct stuck_thread {
    uint64_t key;  /* as from thread_key */
    uint32_t name; /* with pool, ids in struct label_texts */
    uint32_t pool;
    struct thread_snapshot snapshot;
    const struct thread_progress *progress;
    bool is_virtual;
    bool in_endless_task;
    bool has_others; /* that are not watched, and may be stuck in the same way */
};

/* It starts zeroed, and is valid until the sampler lock is released. */
struct stuck_groups {
    size_t count;
    struct stuck_group {
        struct stuck_thread oldest;
        uint32_t threads;
        bool has_several_owners;
        bool has_others;
        bool was_idle;
    } all[MAX_HANGS];
};

/* Leaves the thread out if it needs a new group and there is no room. */
void stuck_groups_add(struct stuck_groups *groups, const struct stuck_thread *thread);

/* seed is for the ids of the hangs. */
void stuck_groups_report(const struct stuck_groups *groups, const struct label_texts *texts, uint64_t seed,
                         const struct hang_report *report);
