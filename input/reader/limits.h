/* The limits on what may be read. The manual lists them too. */
#pragma once

#include "profile/profile.h"

#define MAX_FILE_BYTES ((size_t)1 << 30)    /* also once it is unpacked */
#define MAX_PROFILE_BYTES ((size_t)4 << 30) /* the limit to give a profile; see profile_fits_read_limit */
#define MAX_TICKS (UINT64_C(1) << 48)       /* so that a timeline's sums still fit when its buckets double */
#define MAX_TIME_NS (INT64_C(1) << 62)      /* so that a start and a duration can be added */

enum { MAX_FRAMES = 1 << 17 }; /* twice the greatest `depth` */

/* A profile drops lock owners as it nears half of its limit. Reading must lose nothing, so it fails at a
 * quarter. */
static inline bool profile_fits_read_limit(const struct profile *profile)
{
    return profile_totals(profile).bytes <= profile_limit(profile) / 4 && !profile_saw_oom(profile);
}

/* The most ticks that a profile may have. pprof stores their time as 64 bits of nanoseconds: 292 years. */
static inline uint64_t most_ticks(int64_t interval_ns)
{
    uint64_t most = (uint64_t)(INT64_MAX / interval_ns);
    return most < MAX_TICKS ? most : MAX_TICKS;
}

/* The longest interval of which both times are multiples; 1 if both are 0. */
static inline int64_t common_interval(int64_t a_ns, int64_t b_ns)
{
    while (a_ns != 0) {
        int64_t remainder_ns = b_ns % a_ns;
        b_ns = a_ns;
        a_ns = remainder_ns;
    }
    return b_ns > 0 ? b_ns : 1;
}
