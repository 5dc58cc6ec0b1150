/* The thread that surveys virtual threads on time. Unlike the ticker it calls into the JVM, and so stands
 * still in a collector's pause, as virtual threads do. It exists only once the application uses them. All but
 * the first accept NULL. */
#pragma once

#include "agent/platform/sampler.h"
#include "agent/vthread/sampler.h"

struct vthread_timer;

/* Uses the setup's stacks and sink only in its turn (turn.h). NULL, with err set, if memory is short. */
struct vthread_timer *vthread_timer_new(const struct sampler_setup *setup, struct thread_set *threads,
                                        struct error *err);

/* Ends the thread, and waits for that only briefly. */
void vthread_timer_stop(struct vthread_timer *vthread_timer);

/* Calls into the JVM. */
void vthread_timer_free(struct vthread_timer *vthread_timer);

/* Counts the virtual threads, if there are any, for the filters as they are now. Calls into the JVM. */
void vthread_timer_count(struct vthread_timer *vthread_timer);

/* The rest are for whoever has the turn. */

/* The ticker's hook: starts the thread once there is work for it. */
void vthread_timer_after_pass(void *context);

/* Whether it could not begin. That is final, since a later pass would answer for all the ticks until then. */
bool vthread_timer_has_failed(const struct vthread_timer *vthread_timer);

/* Emits what it can. Returns the ticks before the first for which more may come. */
uint64_t vthread_timer_settle(struct vthread_timer *vthread_timer);

void vthread_timer_report(const struct vthread_timer *vthread_timer, const struct batch_sink *sink);
void vthread_timer_move(struct vthread_timer *vthread_timer, struct stack_compaction *move);

struct vthread_stats {
    bool began;
    bool sees_all;
    struct error failure; /* why it could not begin; empty if it has not tried */
    double max_weight;    /* as in struct vthread_sampler */
    uint64_t done_ticks;  /* UINT64_MAX if no pass is to come */
    int64_t cpu_ns;
    struct lock_owner_stats owners;
};

struct vthread_stats vthread_timer_facts(const struct vthread_timer *vthread_timer);
