/* The state that we keep for one platform thread, and the bookkeeping that cuts its ticks into batches.
 *
 * A thread always has one open batch, which grows by itself as ticks pass. When a sample finds the thread
 * somewhere else, the open batch is emitted and a new one begins. thread_sampling.h takes the samples. */
#pragma once

#include "agent/platform/origin_pool.h"
#include "agent/platform/schedstat.h"
#include "agent/request/open_request.h"
#include "agent/sample/lock_owners.h"
#include "agent/sample/peers.h"
#include "agent/sample/signal_slot.h"
#include "agent/sample/stack_table.h"
#include "agent/sample/thread_progress.h"
#include "agent/sample/thread_snapshot.h"
#include "base/minmax.h"

/* The state that all threads of one sampler share. */
struct sample_context {
    struct stack_table *stacks;
    struct label_texts *texts;
    struct lock_owners *owners; /* NULL with owners=off */
    struct peers *peers;
    struct request_tracker *requests; /* may be NULL */
    struct cpu_budget peer_budget;    /* see jvm_peer_of_call */
    struct batch_sink sink;
    struct jvm_stack stack; /* with fingerprint, the buffers for the current walk */
    struct jvm_fingerprint fingerprint;
    struct request_reading reading; /* of the thread that is being sampled, if has_reading */
    bool has_reading;
    uint64_t tick;         /* during a pass, the tick being sampled; between passes, the next tick */
    uint64_t missed_ticks; /* how many ticks a late pass skipped just before `tick` */
    int64_t start_ns;
    int64_t pass_ns;          /* all thread starts, renames and ends up to this time have been applied */
    int64_t schedstat_due_ns; /* see schedstat_read */
    uint32_t code_epoch;      /* jvm_code_epoch at this pass */
    bool uses_fallback;
    bool signal_checked;  /* this pass has called signal_slots_check_signal */
    unsigned wait_checks; /* both count for one pass; see single_waits.c */
    unsigned long_wait_checks;
    uint64_t walks;
    uint64_t signals;
};

/* The latest stack that a signal returned. See reuse_last_stack. */
struct last_stack {
    uint32_t stack;
    uint32_t ticks_left; /* for how many more ticks it may be reused */
    bool is_unread;      /* it may be that of a request whose labels were not read */
};

/* Values of sampled_thread.executor. An executor's is FIRST_EXECUTOR plus its id (see jvm/executors.h). */
enum { EXECUTOR_NOT_LOOKED_UP, NO_EXECUTOR, FIRST_EXECUTOR };

/* What the thread did before its open request, or before the next one. */
enum before_request {
    AFTER_UNKNOWN,
    AFTER_BIRTH,
    AFTER_IDLE,
    AFTER_INFERRED_IDLE,
    AFTER_REQUEST,
    AFTER_RENAME,
    AFTER_TRACE, /* another trace, in the same task or stretch */
};

struct unseen_requests {
    uint64_t read_serial; /* of the latest request that was read */
    uint32_t count;       /* since the latest open_request began */
    bool was_only_read;   /* read_serial has had no open_request */
};

/* The wait that a busy thread is in, as far as its CPU clock has been read. All zero until it is. */
struct single_wait {
    uint64_t first_tick;
    int64_t clock_ns;
    uint32_t checked_age; /* how many ticks after first_tick the clock was last read */
    bool is_proved;       /* it was read twice, and had not moved */
    bool may_be_older;
};

struct sampled_thread {
    struct jvm_thread thread;

    /* From the latest remote walk: */
    struct jvm_fingerprint fingerprint;
    uint32_t prefix_stack; /* the id of the fingerprint's stack prefix */
    uint32_t code_epoch;
    bool has_fingerprint; /* while the fingerprint is unchanged, the thread is in the open batch's stack */
    bool has_prefix;      /* the next walk may stop at that prefix */

    /* Owned by thread_tiers.c and cold_threads.c: */
    bool is_cold;
    bool was_long_idle; /* when it was last cold */
    size_t tier_index;
    struct sampled_thread *next_moved;

    struct name_period name; /* the current name or, while filtered out, the last one that matched */
    struct match_state match_state;
    bool is_filtered_out; /* a rename took it out of all filters, so it is counted but not sampled */
    bool in_first_task;   /* with executor, set by agent/engine/executor_watch.c: it has finished no task, and
                             none waits */
    uint32_t executor;
    struct origin_pool *origin;
    struct schedstat_reading schedstat;

    /* The open batch: */
    uint64_t first_tick;
    uint64_t unchanged_since; /* the tick at which the snapshot last changed; a new lock owner is no change */
    struct lock_chain *lock;  /* the lock that the thread waits for, or NULL */
    int64_t snapshot_ns;      /* when the snapshot was taken */
    struct thread_snapshot snapshot; /* not valid while is_pending */
    struct thread_snapshot previous; /* of the batch before, if that had the same name */
    bool is_pending;                 /* its stack is not known yet: the next snapshot applies to all of it */

    /* For peer_sampling.c: */
    bool peer_is_pending; /* the latest lookup should be repeated */
    uint64_t peer_stamp;  /* jvm_peer_stamp at that lookup */

    struct thread_progress progress; /* owned by agent/hang/ */

    /* For request_sampling.c and single_waits.c: */
    struct open_request *request; /* the one that the open batch belongs to, or NULL */
    struct jvm_request_cache *request_cache;
    uint64_t unread_tick; /* the first after the latest reading of the request */
    enum before_request before_request;
    bool signal_is_unread; /* the labels could not be read when the latest signal was sent */
    uint64_t ended_serial; /* of the request before */
    struct unseen_requests unseen;
    struct single_wait wait;

    struct jvm_snapshots *fallback; /* only in the fallback, which sends no signals */

    /* For signal_sampling.c: */
    struct signal_slot *slot; /* for the one signal that may be in flight */
    int64_t next_signal_ns;   /* until then the last stack is reused and no signal is sent */
    bool was_running;         /* at the signal's tick; false if it only moved too fast for a remote walk */
    struct last_stack last_stacks[2]; /* [0] outside Java code, [1] running it */
};

/* The snapshot of a platform thread that is in this stack. */
struct thread_snapshot snapshot_in_stack(const struct sample_context *context, uint32_t stack,
                                         enum jvm_activity activity);
struct thread_snapshot snapshot_without_stack(const struct sample_context *context,
                                              enum no_stack_reason reason);

/* Whether the open batch waits for its stack from a signal or from the fallback. */
static inline bool sampled_thread_awaits_stack(const struct sampled_thread *sampled)
{
    return sampled->is_pending && (sampled->slot || sampled->fallback);
}

/* The ticks of the open batch, up to end_tick, that belong to the thread's request. It must have one. */
static inline uint64_t sampled_thread_step_ticks(const struct sampled_thread *sampled, uint64_t end_tick)
{
    return end_tick - min_u64(max_u64(sampled->first_tick, sampled->request->first_tick), end_tick);
}

/* Records a sample: the thread has been in this snapshot since `tick`. Finds the owner of a lock that the
 * thread waits for, and starts a new batch if anything has changed. */
void sampled_thread_record(struct sample_context *context, struct sampled_thread *sampled,
                           struct thread_snapshot snapshot, uint64_t tick);

/* Emits the open batch up to `tick`, and opens another there with the same snapshot. */
void sampled_thread_split_batch(struct sample_context *context, struct sampled_thread *sampled,
                                uint64_t tick);

/* Gives the whole open batch this snapshot, and no lock. */
void sampled_thread_set_snapshot(struct sampled_thread *sampled, struct thread_snapshot snapshot,
                                 int64_t snapshot_ns);

void sampled_thread_set_lock(struct sampled_thread *sampled, struct lock_chain *lock); /* accepts NULL */

/* The open batch's labels, as if it had this snapshot. */
struct thread_sample sampled_thread_sample(const struct sample_context *context,
                                           const struct sampled_thread *sampled,
                                           struct thread_snapshot snapshot);

/* Gives sink the open batch up to end_tick, as if it had this sample. The batch stays open. */
void sampled_thread_emit(const struct sampled_thread *sampled, const struct thread_sample *sample,
                         uint64_t end_tick, const struct batch_sink *sink);

/* Gives sink the thread's single wait with this length, if that is proved and long enough. */
void sampled_thread_report_wait(const struct sample_context *context, const struct sampled_thread *sampled,
                                uint64_t ticks, bool is_open, const struct batch_sink *sink);

/* Call it before the thread gets another snapshot or request at `tick`. */
void sampled_thread_end_wait(struct sample_context *context, struct sampled_thread *sampled, uint64_t tick);

/* Checks grow rarer with a wait's age. So its length is right to 4 ticks, or to an eighth. */
static inline uint64_t single_wait_next_age(const struct single_wait *wait)
{
    return wait->checked_age + max_u64(4, wait->checked_age / 8);
}

static inline bool single_wait_is_overdue(const struct single_wait *wait, uint64_t tick)
{
    return tick > wait->first_tick + single_wait_next_age(wait) + MAX_UNCERTAIN_TICKS;
}

/* Makes the next sample get the whole stack again, even if the thread has not moved. */
void sampled_thread_forget_stack(struct sampled_thread *sampled);

void sampled_thread_remap(struct sampled_thread *sampled, struct compaction *compaction);
