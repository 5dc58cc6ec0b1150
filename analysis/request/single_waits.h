/* How long single waits at each cause last. Only waits of platform threads are known, and only those of
 * MIN_SINGLE_WAIT_TICKS or more that were proved to be one wait. Strings point into the profile. */
#pragma once

#include "analysis/cause/causes.h"
#include "analysis/request/distribution.h"

/* The long waits at one cause. */
struct single_wait {
    const char *lock; /* or NULL */
    struct call_site site;
    enum thread_state state;
    double count;
    double ticks; /* of all of them, within the recording */
    uint32_t median_ticks, longest_ticks;
    bool longest_is_cut; /* it had not ended, or its beginning was not seen */
    bool has_whole_wait; /* one of them is not cut, or began during the recording */
    bool is_estimate;
};

struct single_waits {
    struct single_wait *rows;
    size_t count;
};

/* False if memory is short. Either way, *waits must be cleared. */
bool single_waits_find(struct single_waits *waits, const struct call_sites *sites);
void single_waits_clear(struct single_waits *waits);

/* NULL if the cause has no long wait. */
const struct single_wait *single_wait_of(const struct single_waits *waits, const struct cause *cause);

struct length longest_single_wait(const struct single_wait *wait);
