/* What two profiles show of hangs and of the places where chains of waits end. Strings point into the
 * profiles. */
#pragma once

#include "analysis/cause/root_causes.h"
#include "analysis/hang_findings.h"
#include "analysis/side.h"

/* The sum of the root causes of one pool in one method, or of one pool's queue. */
struct root_change {
    const struct profile *profile; /* that root comes from; AFTER's if it has this root cause */
    struct cause_owner root;       /* the largest of them */
    double values[SIDES];
    /* The side lacks it, but has enough waits without a known owner to hide it. Its value is then 0. */
    bool is_unknown[SIDES];
};

struct wait_changes {
    struct hang_findings hangs[SIDES];
    struct root_change roots[SIDES * ROOT_CAUSES_KEPT]; /* the largest change first */
    size_t root_count;
};

/* False if memory is short. Either way, *changes must be cleared. */
bool wait_changes_find(struct wait_changes *changes, const struct profile *const profiles[SIDES],
                       const struct side_source sources[SIDES]);
void wait_changes_clear(struct wait_changes *changes);

static inline bool root_change_is_known(const struct root_change *change)
{
    return !change->is_unknown[BEFORE] && !change->is_unknown[AFTER];
}
