/* What busy time was spent on. Texts point into the profile. */
#pragma once

#include "analysis/call_site.h"

/* Who held a cause's lock, and where. */
struct owner {
    const char *pool;
    const char *thread; /* NULL unless it is known, and was always the same */
    bool outside;       /* the filter */
    enum thread_state state;
    struct call_site place; /* only the method, if it ran in several places there */
    uint64_t ticks;
    uint64_t lead_ticks; /* of pool over the others that held it there; all of ticks if there were none */
};

enum { OWNERS_KEPT = 3 };

/* The busy time of one pool in one state, at one place and for one type of lock. */
struct cause {
    const char *pool; /* a home */
    const char *lock; /* or NULL */
    enum thread_state state;
    uint64_t ticks;
    struct call_site place;   /* only the method, for time that scatters over its lines; */
    struct call_site hottest; /* this is the place within it that has the most, */
    uint64_t hottest_ticks;
    uint32_t first_line, last_line;   /* of all places within it; 0 if none is known */
    struct owner owners[OWNERS_KEPT]; /* those with the most ticks, in that order; the unused have none */
    uint64_t ticks_without_debug_data;
    uint64_t owned_ticks; /* with any owner, kept or not */
};

struct causes {
    struct cause *rows; /* the largest first */
    size_t count;
    /* These also cover the causes that were too small to be kept. */
    size_t all_count;
    uint64_t all_ticks;
    bool of_several_pools;
};

/* False if memory is short. Either way, *causes must be cleared. */
bool causes_find(struct causes *causes, const struct profile *profile, const struct call_sites *places);

/* Keeps only so many, and so takes far less memory if there are thousands. */
bool causes_find_largest(struct causes *causes, const struct profile *profile,
                         const struct call_sites *places, size_t most);

void causes_clear(struct causes *causes);

/* How many of the ticks of a busy sample count. place is its place among all samples. */
typedef uint64_t ticks_in_part(const void *context, const struct sample *sample, size_t place);

/* Finds the largest cause of a part of the time. */
bool causes_find_part(struct causes *causes, const struct profile *profile, const struct call_sites *places,
                      ticks_in_part *ticks_of, const void *context);

/* The place of the cause that time in this state and place counts for. */
struct call_site cause_place(enum thread_state state, struct call_site place);
