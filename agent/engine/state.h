/* The members of an engine. Only for the files in this folder. */
#pragma once

#include "agent/engine/aggregator.h"
#include "agent/engine/compaction_policy.h"
#include "agent/engine/pause_tracker.h"
#include "agent/hang/watch.h"
#include "agent/platform/sampler.h"
#include "agent/request/tracker.h"
#include "agent/vthread/timer.h"

struct engine {
    uint64_t options_hash; /* of the options that affect sampling */
    bool wants_native;
    bool wants_owners;
    bool wants_virtual;
    struct tick_schedule schedule;
    struct thread_set *threads;
    struct call_patterns *idle_rules;
    uint64_t earlier_ooms;
    struct timer_thread *timer; /* for platform threads */
    _Atomic bool has_failed;
    struct executor_watch *executors;
    int64_t next_request_poll_ns;

    /* Protected by the sampler lock: */
    struct stack_table *stacks;
    struct label_texts texts;
    struct peers peers;
    struct request_tracker *requests;
    struct compaction_policy policy;
    uint32_t compactions;
    struct sampler *sampler;
    struct lock_owners *owners;          /* NULL with owners=off */
    struct vthread_timer *vthread_timer; /* these three are NULL with virtual=off */
    struct vthread_samples *vthread_samples;
    struct lock_owners *vthread_owners;
    struct pause_tracker pauses;
    struct hang_watch *hangs;
    struct aggregator *aggregators;
};
