/* The figures of one pool's or one endpoint's requests. */
#pragma once

#include "analysis/request/distribution.h"
#include "profile/request/kinds.h"

/* The requests of a pool that have one kind of boundary, or those of them that have one endpoint. */
struct latency {
    const char *pool;
    const char *endpoint; /* for a pool, NULL unless all its requests have this one */
    enum request_boundary boundary;
    bool is_endpoint;
    /* The next three do not hold endless tasks. */
    double count;  /* with the unseen and the open ones */
    double unseen; /* shorter than about an interval; an endpoint has a share of its pool's */
    double ticks;
    double open;
    double earlier; /* began before the profile, and so are not in the rate */
    double endless; /* tasks and threads that ran for the whole recording; they are in no other figure */
    struct length lengths[PERCENTILES];
    struct tail_split split;
    bool misses_short; /* the unseen ones are not counted, so count is a lower bound */
    bool is_estimate;  /* from a weighted sample, or with a share of the unseen ones */
    /* These are periodic, rare or endless tasks, and not what the server is there for. */
    bool is_background;
    /* The tail of this pool comes from endpoints that are slow as a rule, or from only one endpoint. */
    bool endpoints_differ;
    uint32_t endpoint_count; /* of a pool, those that were left out too; no endpoint counts as one */
};
