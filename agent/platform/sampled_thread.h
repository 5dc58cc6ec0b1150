/* Follows one matching thread: finds its stack at each look, and cuts its ticks into spans. */
#pragma once

#include "agent/platform/origin_pool.h"
#include "agent/platform/schedstat.h"
#include "agent/sample/lock_owners.h"
#include "agent/sample/signal_slot.h"
#include "agent/sample/stack_table.h"
#include "agent/sample/thread_snapshot.h"
#include "filter/thread_set.h"

/* What all tracks share. */
struct sample_context {
    struct stack_table *stacks;
    struct lock_owners *holds; /* NULL if owners are not wanted */
    struct batch_sink sink;
    struct jvm_stack stack; /* buffers for the walk in hand */
    struct jvm_fingerprint fingerprint;
    uint64_t tick;   /* the first one that no span has covered yet; during a pass, the latest that is due */
    uint64_t missed; /* just before it, during a pass that is late */
    int64_t start_ns;
    int64_t known_ns; /* up to which all changes of threads have been applied */
    int64_t run_queue_due_ns;
    uint32_t code_epoch; /* jvm_code_epoch at this pass */
    bool uses_fallback;
    bool signal_checked; /* in this pass */
    uint64_t walks;
    uint64_t signals;
};

struct sampled_thread {
    struct jvm_thread thread;
    struct jvm_fingerprint fingerprint; /* that the stack is still the open span's, if `proven` */
    bool proven;
    bool has_base;    /* the proof's base can still be stood on, */
    uint32_t base_id; /* and this is its stack */
    struct place {
        bool resting;
        size_t index;
    } place;             /* the roster's */
    uint32_t code_epoch; /* when the proof was made */

    struct name_period tenure; /* of its present name or, while it is away, of the last one that matched */
    bool away;
    struct match_state match_state;
    struct origin_pool *home;
    struct run_queue_reading run_queue;

    uint64_t since;               /* the open span's first tick */
    uint64_t still_since;         /* the same, but for changes of the hold */
    struct thread_snapshot scene; /* the open span's, unless it is `pending` */
    struct lock_info *hold;
    bool pending;                   /* the next scene that is found will be the open span's */
    int64_t found_ns;               /* when the scene was found */
    struct thread_snapshot earlier; /* of the span before, under the same name, if there was one */

    struct jvm_snapshots *snapshots; /* in the fallback, which needs none of the following */

    struct signal_slot *slot; /* with the one signal that may be under way */
    int64_t next_signal_ns;   /* until then, the latest answer stands in */
    bool asked_running;       /* as the tick found the thread; else it could be walked, but was too quick */
    struct stand_in {
        uint32_t stack; /* the latest that a signal found not running [0] or running [1] */
        uint32_t ticks; /* for which it may yet stand in */
    } stand_ins[2];
};

/* Each takes over the change. A track starts zeroed, and gets its first name by sampled_thread_rename. tick
 * is the first one after the change. After sampled_thread_leave it must not be looked at before the next
 * sampled_thread_rename. */
void sampled_thread_rename(struct sample_context *sampling, struct sampled_thread *track,
                           struct thread_change *change, uint64_t tick);
void sampled_thread_leave(struct sample_context *sampling, struct sampled_thread *track,
                          struct thread_change *change, uint64_t tick);

void sampled_thread_move(struct sampled_thread *track, struct stack_compaction *move);

/* Has the next look find the stack anew, although the thread has not moved. */
void sampled_thread_forget_stack(struct sampled_thread *track);

/* Frees what the track holds, and emits nothing. */
void sampled_thread_clear(struct sampled_thread *track);

/* Whether the open span's stack is to come from a signal or a snapshot that is under way. */
static inline bool sampled_thread_awaits_answer(const struct sampled_thread *track)
{
    return track->pending && (track->slot || track->snapshots);
}

/* Takes the answer to a signal, or a snapshot, if it came by known_ns. A later one may follow a rename. */
void sampled_thread_collect(struct sample_context *sampling, struct sampled_thread *track);

/* Finds out where the thread is now. Its ticks from tracker->tick on go there. */
void sampled_thread_look(struct sample_context *sampling, struct sampled_thread *track);

/* As sampled_thread_look after the proof has failed, but if the stack has changed, so many earlier ticks go
 * there too.
 */
void sampled_thread_look_back(struct sample_context *sampling, struct sampled_thread *track, uint64_t ticks);

/* As sampled_thread_look_back while the proof holds: the state can change under the same stack, and so can a
 * lock's owner. Clears track->proven if the thread moves meanwhile. */
void sampled_thread_refresh(struct sample_context *sampling, struct sampled_thread *track, uint64_t ticks);

/* Gives sink the open span as it stands, and leaves it open. */
void sampled_thread_report(const struct sample_context *sampling, const struct sampled_thread *track,
                           const struct batch_sink *sink);
