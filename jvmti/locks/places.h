/* Tells from where a thread is blocked whether it may be an owner. Most threads stand in crowds, such as a
 * pool's idle workers, and asking one takes fifty times as long as finding its place. Hold the sampler lock.
 */
#pragma once

#include "jvmti/locks/thread_slots.h"

struct thread_place {
    uintptr_t depth; /* of the stack, in bytes */
    uintptr_t pc;    /* of the call that has blocked */
    bool is_known;   /* false if the thread may be anywhere */
};

enum { OWNER_PLACES = 1024 };

/* The places at which owners have been found lately. All zero at first. */
struct owner_places {
    struct owner_place {
        uint64_t hash; /* 0 in a free entry */
        int64_t found_ns;
    } entries[OWNER_PLACES];
};

struct thread_place place_of(const struct jvm_thread *thread);

/* True at a place where owners have been. Of any other crowd, a round asks only the first few and a random
 * sample of the rest. */
bool is_worth_asking(const struct owner_places *places, const struct jvm_thread *thread,
                     struct thread_place place, const struct slot_round *round);

/* Notes that the thread is an owner, unless it has left the known place where it was before it was asked. */
void owner_places_add(struct owner_places *places, const struct jvm_thread *thread, struct thread_place place,
                      int64_t now_ns);

void owner_places_forget_before(struct owner_places *places, int64_t time_ns);
