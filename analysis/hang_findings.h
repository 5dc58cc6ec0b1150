/* Chooses and orders the deadlocks and stuck threads that a summary shows. */
#pragma once

#include "analysis/site/call_site.h"

struct hang_finding {
    struct hang hang;
    struct call_site sites[MAX_HANG_ROWS]; /* of its rows */
};

/* The deadlocks and then the stuck threads, each with the longest first. They point into the profile. */
struct hang_findings {
    struct hang_finding *rows;
    size_t count;
    size_t deadlocks;
    /* These follow the `count` rows. Their threads have not run either, but nothing shows that the wait is
     * meant to end: a service may wait for ever. */
    size_t long_waits;
};

/* False if memory is short. Either way, *findings must be cleared. */
bool hang_findings_find(struct hang_findings *findings, const struct profile *profile,
                        const struct call_sites *sites);
void hang_findings_clear(struct hang_findings *findings);

/* Use this rather than hang.rows, since a finding may stand for several stuck groups. */
struct hang_row hang_finding_row(const struct hang_finding *finding, uint32_t index);

/* Whether something in the hang itself shows that its wait is not meant to last for ever. */
bool hang_is_meant_to_end(const struct profile *profile, const struct hang *hang);

/* Whether the hang was still there at the end of the profile. */
bool hang_lasts_until_end(const struct profile *profile, const struct hang *hang);

/* Whether a deadlock is that of a pool whose every worker waits for a task in the pool's own queue. */
bool hang_is_of_one_pool(const struct hang *hang);

double hang_seconds(const struct profile *profile, int64_t ticks);

/* The name under which the summary lists a row's pool. Accepts NULL. */
const char *hang_pool_name(const struct profile *profile, const char *pool);
