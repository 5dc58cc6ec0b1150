/* Decides which threads are sampled. Immutable, so any thread may ask; not signal-safe. */
#pragma once

#include "base/error.h"

struct name_filter;

enum match_result {
    MATCH_NO,
    MATCH_YES,
    MATCH_UNDECIDED, /* a regex ran into its limit, which bounds one call to about a millisecond */
};

/* A name matches if it matches filter and does not match skip. Either pattern may be NULL. Keeps no pointer
 * to the patterns. NULL, with err set, if a pattern does not compile. */
struct name_filter *name_filter_new(const char *filter, const char *skip, struct error *err);
void name_filter_free(struct name_filter *filter); /* accepts NULL */

/* name is strict UTF-8. */
enum match_result name_filter_match(const struct name_filter *filter, const char *name);
