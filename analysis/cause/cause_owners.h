/* Finds whom the threads of a cause waited for, what those were doing, and whom they waited for in turn.
 * Strings in the results point into the profile. */
#pragma once

#include "analysis/cause/callers.h"
#include "analysis/site/lock_taker.h"

/* The threads at one hop of a cause's chains that were in one state and at one call site. For a lock, they
 * also took it in one method. */
struct cause_owner {
    enum hop_kind kind;
    const char *type;   /* the class of what was waited for */
    const char *pool;   /* the pool that had most of ticks, if any did */
    const char *thread; /* NULL unless the thread is known and was always the same */
    const char *peer;   /* what the owner waited on for nearly all of ticks, or NULL */
    bool outside;       /* the owner does not match the filter */
    bool is_inferred;
    enum chain_end end; /* for most of ticks */
    enum thread_state state;
    struct call_site site; /* only the method, if the owner was seen at several sites in it */
    /* The method that took the lock, with the line that it had reached if that was always the same. Its
     * function is NO_ID if it is not known. */
    struct call_site taken_in;
    bool taken_in_is_exact; /* the JVM said so; otherwise it is inferred from where threads wait */
    struct caller caller;   /* the largest of site's callers; none if taken_in is known */
    uint64_t ticks;
    uint64_t lead_ticks;   /* pool's lead over the other pools; equal to ticks if there were no others */
    uint64_t direct_ticks; /* in which this was the first hop */
    double held, total;    /* of the connections or read holds, on average; 0 for other kinds */
    size_t parent;         /* the index of the hop before this one, or NO_PARENT */
};

enum { OWNERS_KEPT = 3, HOPS_KEPT = OWNERS_KEPT + 12, NO_PARENT = HOPS_KEPT };

/* Collects the owners of any number of causes, which the user of the table numbers. */
struct owner_table {
    struct lock_takers takers;
    struct string_table names;
    struct intern_table pools; /* the sizes of those that chains lead through */
    uint64_t chain_ticks;      /* of the samples with a chain */
    struct intern_table owners;
    size_t hop_rows; /* of owners, all but those for the owner of a cause's own lock */
    bool is_sorted;
    struct caller_table callers;
};

/* sources must outlive the table. False if memory is short. Either way, the table must be cleared. */
bool owner_table_init(struct owner_table *table, const struct side_source sources[SIDES]);
void owner_table_clear(struct owner_table *table);

/* Forgets the causes and keeps what is known of the whole profile, which is slow to find. */
void owner_table_restart(struct owner_table *table);

/* Adds each hop of the sample's chain, if it has one. False if memory is short. */
bool owner_table_add(struct owner_table *table, uint32_t cause, const struct sample *sample);

/* Adds only the last hop, whatever was waited for there, as if it were the first. */
bool owner_table_add_last(struct owner_table *table, uint32_t cause, const struct sample *sample);

/* Fills the first OWNERS_KEPT entries with first hops and the others with further hops, each the largest
 * first. Leaves the unused entries. Ask once for each cause, and add nothing afterwards. */
void owner_table_find(struct owner_table *table, uint32_t cause, uint64_t cause_ticks,
                      struct cause_owner owners[HOPS_KEPT]);

/* As owner_table_find, for up to max first hops alone. Returns their number. */
size_t owner_table_find_first(struct owner_table *table, uint32_t cause, uint64_t cause_ticks,
                              struct cause_owner *owners, size_t max);
