/* Looks up the owner of one lock: finds it, walks or signals it, and names it. lock_owners.c decides when.
 * The sampler lock protects it. */
#pragma once

#include "agent/sample/lock_info.h"
#include "agent/sample/peers.h"
#include "agent/sample/stack_table.h"
#include "filter/thread_set.h"

enum { MAX_OWNER_SIGNALS = 16 }; /* in a pass; an owner of several locks gets only one */

/* A lock, and what its latest lookup found. Start it zeroed, and set `lock` in each pass. */
struct lock_state {
    struct jvm_lock lock;
    uint32_t type; /* its class; NO_TEXT until that has been read */
    struct jvm_thread owner;
    struct lock_info *info;      /* NULL before the first lookup, or if memory was short */
    struct signal_slot *slot;    /* for the stack of info's owner */
    enum jvm_lookup_result next; /* whether the owner waits for next_lock */
    struct jvm_lock next_lock;
};

/* Set the first four members and leave the rest zero, and then call owner_lookup_init. */
struct owner_lookup {
    struct stack_table *stacks;
    struct label_texts *texts;
    struct thread_set *threads;
    struct peers *peers;

    struct jvm_search_pass pass;
    uintptr_t signalled[MAX_OWNER_SIGNALS]; /* the ids of the owners that this pass has signalled */
    size_t signalled_count;
    struct jvm_stack stack; /* with fingerprint, the buffers for a walk */
    struct jvm_fingerprint fingerprint;
};

/* False if memory is short. Either way, *lookup must be cleared. */
bool owner_lookup_init(struct owner_lookup *lookup);
void owner_lookup_clear(struct owner_lookup *lookup);

/* Brings *state up to date. If the GC prevents that, the earlier owner stays and next is JVM_GC_ACTIVE. */
void owner_lookup_update(struct owner_lookup *lookup, struct lock_state *state);

/* Labels the lock with only its class, which is far cheaper. */
void owner_lookup_skip(struct owner_lookup *lookup, struct lock_state *state);

/* Takes the stack of an owner that was signalled. Returns whether that has yet to arrive. */
bool owner_lookup_collect(struct owner_lookup *lookup, struct lock_state *state);

void lock_state_clear(struct lock_state *state);
