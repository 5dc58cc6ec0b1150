/* How many requests there were of each length, for each pool and endpoint. Unlike the kept requests, these
 * counts leave out nothing.
 *
 * A request's length is the number of ticks that found it. That is right on average, and off by less than one
 * tick. Of the requests that are shorter than the interval, some have one tick and the rest are unseen. */
#pragma once

#include "profile/request/request.h"

/* Files store these bits. */
enum latency_flag {
    LATENCY_IS_OPEN = 1,       /* these requests have not ended, and so are at least that long */
    LATENCY_IS_ESTIMATE = 2,   /* the count comes from a weighted sample */
    LATENCY_COUNTS_UNSEEN = 4, /* `unseen` is known */
    ALL_LATENCY_FLAGS = 7,
    LATENCY_BEGAN_LATE = 8, /* as REQUEST_BEGAN_LATE. Only open rows have it, and files store none of those */
};

/* Requests of about the same length: equal up to 32 ticks, and above that within 7%. */
struct latency_row {
    const char *pool;     /* as request_pool */
    const char *endpoint; /* may be NULL */
    enum request_boundary boundary;
    unsigned flags; /* a set of enum latency_flag */
    double count;   /* above 0 */
    double ticks;   /* of all of them */
    uint32_t max_ticks;
    double unseen; /* requests of the pool, with any endpoint, that no tick found */
};

/* The row for one request, with its weight. */
struct latency_row latency_row_of(const struct request *request, const char *pool);

/* Adds to the counts. The row must not be open. If it does not fit, it loses its endpoint and then its pool.
 */
void profile_add_latency(struct profile *profile, const struct latency_row *row);

/* Iterates over rows that together have each request once. Several may have the same labels and length. For a
 * window, they come from the kept requests. *cursor starts at 0. */
bool profile_next_latency(const struct profile *profile, size_t *cursor, struct latency_row *row);
