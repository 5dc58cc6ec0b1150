/* How many requests each pool and endpoint had, and how long they took. Strings point into the profile. */
#pragma once

#include "analysis/request/latency.h"

struct latencies {
    /* Those of HTTP requests and traces come first and background pools last. Otherwise the most time comes
     * first. */
    struct latency *pools;
    size_t pool_count;
    struct latency *endpoints; /* of the pools that have several; the most time first */
    size_t endpoint_count;
    size_t all_pool_count;
    double seen; /* all requests that a tick found */
};

/* Keeps the first max_rows pools, and as many endpoints. False if memory is short. Either way, *latencies
 * must be cleared. */
bool latencies_find(struct latencies *latencies, const struct profile *profile, size_t max_rows);
void latencies_clear(struct latencies *latencies);

/* The row of a pool. NULL if it has none. */
const struct latency *latency_of_pool(const struct latencies *latencies, const char *pool,
                                      enum request_boundary boundary);

/* Whether both rows are of the same pool and boundary. */
bool is_same_pool(const struct latency *a, const struct latency *b);

/* Whether the request is in the row's figures. */
bool latency_has_request(const struct latency *latency, const struct profile *profile,
                         const struct request *request);

/* How many of the row's requests were longer than that. */
double latency_count_over(const struct latency *latency, const struct profile *profile, double ticks);

/* 0 if the profile has no duration. */
double latency_per_s(const struct latency *latency, const struct profile *profile);

double ticks_in_ms(const struct profile *profile, double ticks);
