/* How much may be read. In docs/report.md too. */
#pragma once

#include "profile/profile.h"

#define MAX_FILE_BYTES ((size_t)1 << 30)    /* also once it is unpacked */
#define MAX_PROFILE_BYTES ((size_t)4 << 30) /* the limit to give a profile; see profile_has_room */
#define MAX_TICKS (UINT64_C(1) << 48)       /* a timeline's sums still fit when its buckets double */
#define MAX_TIME_NS (INT64_C(1) << 62)      /* so that a start and a duration can be added */

enum { MAX_FRAMES = 1 << 17 }; /* twice the greatest `depth` */

/* A profile leaves out lock owners as it nears half of its limit, so what is read must stay well below. */
static inline bool profile_has_room(const struct profile *profile)
{
    struct profile_totals totals = profile_totals(profile);
    return totals.bytes <= profile_limit(profile) / 4 && !totals.starved;
}

/* pprof holds their time as 64 bits of nanoseconds, which is 292 years. */
static inline uint64_t most_ticks(int64_t interval_ns)
{
    uint64_t most = (uint64_t)(INT64_MAX / interval_ns);
    return most < MAX_TICKS ? most : MAX_TICKS;
}

/* The longest interval of which both times are multiples; 1 if both are 0. */
static inline int64_t common_interval(int64_t a_ns, int64_t b_ns)
{
    while (a_ns != 0) {
        int64_t rest_ns = b_ns % a_ns;
        b_ns = a_ns;
        a_ns = rest_ns;
    }
    return b_ns > 0 ? b_ns : 1;
}
