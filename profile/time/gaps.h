/* The clock time of a profile's ticks. Merging cuts the time that no file covers out of the timeline, so the
 * clock jumps at each such gap. A gap is kept as a comment, and so goes into files and copies. */
#pragma once

#include "profile/profile.h"

struct gap {
    int64_t from_unix_ns;
    int64_t length_ns; /* above 0 */
};

struct gap_comment {
    char text[64];
};

/* The text for a comment of the kind COMMENT_GAP. A profile must get these in the order of time. */
struct gap_comment gap_comment_of(struct gap gap);

/* Iterates over the gaps after the profile's start, and returns false at the end. *cursor starts at 0. */
bool profile_next_gap(const struct profile *profile, size_t *cursor, struct gap *gap);

/* When the tick began. 0 if that is not known. */
int64_t profile_unix_ns(const struct profile *profile, uint64_t tick);
