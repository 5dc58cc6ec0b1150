/* Groups a profile's busy time into causes, and finds who held the lock of each. Strings in the results point
 * into the profile. */
#pragma once

#include "analysis/cause/cause_owners.h"
#include "analysis/cause/cause_parts.h"

/* The busy time in one state, at one call site and for one class of lock. */
struct cause {
    const char *pool; /* the home pool that has the most of it */
    const char *lock; /* or NULL */
    enum thread_state state;
    uint64_t ticks;
    struct call_site site;    /* may be a whole method; see cause_site */
    struct call_site hottest; /* the exact site within it that has the most ticks */
    uint64_t hottest_ticks;
    uint32_t first_line, last_line;       /* of all exact sites; 0 if no line is known */
    struct cause_owner owners[HOPS_KEPT]; /* see owner_table_find */
    uint64_t ticks_without_debug_data;
    struct cause_parts parts;
    bool is_shared; /* the site's method has several callers, here or elsewhere in the profile */
};

struct causes {
    struct cause *rows; /* the largest first, but waits for other threads count 5% less */
    size_t count;
    /* These three also cover the causes that max_causes left out. */
    size_t all_count;
    uint64_t all_ticks;
    bool has_several_pools;
};

struct cause_query {
    size_t max_causes; /* keep only the largest, since each takes about 3 KB; 0 keeps all */
    /* Returns how many of a sample's ticks count. index is the sample's position in the order of
     * profile_next_sample. If ticks_of is NULL, all ticks count. */
    uint64_t (*ticks_of)(const void *context, const struct sample *sample, size_t index);
    const void *context;
    /* If it is not NULL, this takes the place of profile_next_sample. It must begin anew when *cursor is 0.
     */
    bool (*next_sample)(void *iterator, size_t *cursor, struct sample *sample);
    void *iterator;
    struct owner_table *owners; /* a table that several queries share to save time; may be NULL */
};

/* False if memory is short. Either way, *causes must be cleared. */
bool causes_find(struct causes *causes, const struct profile *profile, const struct call_sites *sites,
                 const struct cause_query *query);
void causes_clear(struct causes *causes);

/* Whether the sample counts for the cause. site is that of its stack. */
bool is_sample_of_cause(const struct cause *cause, const struct sample *sample, struct call_site site);

/* Makes a sample look like one from a file that has no states, so that the two can be compared. */
static inline void drop_state_and_lock(struct sample *sample)
{
    sample->labels.state = STATE_UNKNOWN;
    sample->labels.lock = (struct profile_lock){0};
    sample->labels.chain = NO_CHAIN;
    sample->labels.peer = NULL;
    sample->labels.peer_accepted = false;
}
