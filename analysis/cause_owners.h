/* Finds who held the lock of a cause, what they were doing, and where they took it. Strings in the results
 * point into the profile. */
#pragma once

#include "analysis/callers.h"
#include "analysis/lock_taker.h"

/* The threads that held a cause's lock in one state and at one call site, and took it in one method. */
struct cause_owner {
    const char *pool;   /* the pool that held the lock for most of ticks, if any did */
    const char *thread; /* NULL unless the thread is known and was always the same */
    const char *peer;   /* what the owner waited on for nearly all of ticks, or NULL */
    bool outside;       /* the owner does not match the filter */
    enum thread_state state;
    struct call_site site; /* only the method, if the owner was seen at several sites in it */
    /* The method that took the lock, with the line that it had reached if that was always the same. Its
     * function is NO_ID if it is not known. */
    struct call_site taken_in;
    bool taken_in_is_exact; /* the JVM said so; otherwise it is inferred from where threads wait */
    struct caller caller;   /* the largest of site's callers; none if taken_in is known */
    uint64_t ticks;
    uint64_t lead_ticks; /* pool's lead over the other pools; equal to ticks if there were no others */
};

enum { OWNERS_KEPT = 3 };

/* Collects the owners of any number of causes, which the user of the table numbers. */
struct owner_table {
    struct lock_takers takers;
    struct intern_table owners;
    bool is_sorted;
    struct caller_table callers;
};

/* sources must outlive the table. False if memory is short. Either way, the table must be cleared. */
bool owner_table_init(struct owner_table *table, const struct side_source sources[SIDES]);
void owner_table_clear(struct owner_table *table);

/* Does nothing unless the sample names a lock's owner. False if memory is short. */
bool owner_table_add(struct owner_table *table, uint32_t cause, const struct sample *sample);

/* Fills owners, the largest first, and leaves the unused entries. Ask once for each cause, and add nothing
 * afterwards. */
void owner_table_find(struct owner_table *table, uint32_t cause, struct cause_owner owners[OWNERS_KEPT]);
