/* The lines below a cause's row in the summary: its peers, its callers and whom it waited for. */
#pragma once

#include "analysis/cause/causes.h"
#include "output/text/text_out.h"

enum { WHERE_COLUMN = 27 };

/* How many lines of each kind are shown. */
struct cause_details {
    size_t peers, callers;
    uint32_t hops;           /* a bit for each of cause.owners */
    bool counts_other_peers; /* in one more line */
};

/* The peer that stands in the row itself, since it has nearly all of the time. NULL if there is none. */
const char *main_peer_of(const struct cause *cause);

/* The larger a cause is, the more is said about it. rank is 0 for the largest. */
struct cause_details details_of_cause(const struct cause *cause, size_t rank, uint64_t busy_ticks);

/* The main chain or the main peer, and the main caller. */
struct cause_details details_of_spike(const struct cause *cause);

size_t lines_of_details(const struct cause_details *details);

void put_cause_details(struct text_out *out, const struct profile *profile, const struct cause *cause,
                       const struct cause_details *details);
