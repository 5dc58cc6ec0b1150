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
struct tracker {
    struct stack_table *stacks;
    struct holds *holds; /* NULL if owners are not wanted */
    struct span_sink sink;
    struct jvm_stack stack; /* buffers for the walk in hand */
    struct jvm_proof proof;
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

struct track {
    struct jvm_thread thread;
    struct jvm_proof proof; /* that the stack is still the open span's, if `proven` */
    bool proven;
    bool has_base;    /* the proof's base can still be stood on, */
    uint32_t base_id; /* and this is its stack */
    struct place {
        bool resting;
        size_t index;
    } place;             /* the roster's */
    uint32_t code_epoch; /* when the proof was made */

    struct tenure tenure; /* of its present name or, while it is away, of the last one that matched */
    bool away;
    struct standing standing;
    struct home *home;
    struct run_queue_reading run_queue;

    uint64_t since;       /* the open span's first tick */
    uint64_t still_since; /* the same, but for changes of the hold */
    struct scene scene;   /* the open span's, unless it is `pending` */
    struct hold *hold;
    bool pending;         /* the next scene that is found will be the open span's */
    int64_t found_ns;     /* when the scene was found */
    struct scene earlier; /* of the span before, under the same name, if there was one */

    struct jvm_snapshots *snapshots; /* in the fallback, which needs none of the following */

    struct mailbox *mailbox; /* with the one signal that may be under way */
    int64_t next_signal_ns;  /* until then, the latest answer stands in */
    bool asked_running;      /* as the tick found the thread; else it could be walked, but was too quick */
    struct stand_in {
        uint32_t stack; /* the latest that a signal found not running [0] or running [1] */
        uint32_t ticks; /* for which it may yet stand in */
    } stand_ins[2];
};

/* Each takes over the change. A track starts zeroed, and gets its first name by track_rename. tick is the
 * first one after the change. After track_leave it must not be looked at before the next track_rename. */
void track_rename(struct tracker *tracker, struct track *track, struct thread_change *change, uint64_t tick);
void track_leave(struct tracker *tracker, struct track *track, struct thread_change *change, uint64_t tick);

void track_move(struct track *track, struct stack_move *move);

/* Has the next look find the stack anew, although the thread has not moved. */
void track_forget_stack(struct track *track);

/* Frees what the track holds, and emits nothing. */
void track_clear(struct track *track);

/* Whether the open span's stack is to come from a signal or a snapshot that is under way. */
static inline bool track_awaits_answer(const struct track *track)
{
    return track->pending && (track->mailbox || track->snapshots);
}

/* Takes the answer to a signal, or a snapshot, if it came by known_ns. A later one may follow a rename. */
void track_collect(struct tracker *tracker, struct track *track);

/* Finds out where the thread is now. Its ticks from tracker->tick on go there. */
void track_look(struct tracker *tracker, struct track *track);

/* As track_look after the proof has failed, but if the stack has changed, so many earlier ticks go there too.
 */
void track_look_back(struct tracker *tracker, struct track *track, uint64_t ticks);

/* As track_look_back while the proof holds: the state can change under the same stack, and so can a lock's
 * owner. Clears track->proven if the thread moves meanwhile. */
void track_refresh(struct tracker *tracker, struct track *track, uint64_t ticks);

/* Gives sink the open span as it stands, and leaves it open. */
void track_report(const struct tracker *tracker, const struct track *track, const struct span_sink *sink);
