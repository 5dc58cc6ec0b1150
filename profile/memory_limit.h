/* What the agent needs to keep a profile and the writing of it within one limit. */
#pragma once

#include "profile/profile.h"

/* What a write takes whatever the profile's size: zlib's state, and buffers. */
#define PROFILE_WRITE_BUFFER_BYTES ((size_t)512 << 10)

/* The most causes whose details fit into those bytes; see profile_set_top. */
enum { MAX_TOP_IN_JVM = 100 };

/* Makes each row that is added to the profile also count the working memory that a write will need for it.
 * is_merged says that the profile will be merged into another one for writing; that copy then counts too.
 * Call it on a new profile. */
void profile_reserve_for_writing(struct profile *profile, bool is_merged);

/* The memory that the profile really holds: totals.bytes without that reserve. */
size_t profile_allocated_bytes(const struct profile *profile);

/* A snapshot that shares the profile's tables, and so takes no memory. It starts without comments, and may
 * get its own, drop idle time and be written, but gets no new stacks or ticks. The profile must not change
 * until the view is freed with profile_free. NULL, with err set, if memory is short. */
struct profile *profile_view(const struct profile *profile, struct error *err);

/* Counts ticks in the totals of a profile that has no samples, and serves only to give those totals. */
void profile_add_totals(struct profile *profile, const struct profile_totals *totals);
