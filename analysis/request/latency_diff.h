/* How the requests and the single waits of two profiles differ. Strings point into the profiles. */
#pragma once

#include "analysis/request/request_findings.h"

/* A pool or an endpoint. One side may be NULL. */
struct latency_change {
    const struct latency *sides[SIDES];
    const struct latency *named; /* the side that says whose requests these are */
    double factor;               /* the largest of length_change; 0 if no length changed */
};

/* A tail of one side, and the share of the requests on each side that are that slow. */
struct tail_change {
    enum side side;
    const struct tail *tail;
    const struct latency_change *change;
    double shares[SIDES]; /* below 0 for a side without such requests */
};

/* The long waits at a cause, whose lines do not count. Where several lines have some, those of the line with
 * the longest wait. One side may be NULL. */
struct wait_change {
    const struct single_wait *sides[SIDES];
    double factor;
};

struct latency_diff {
    const struct profile *profiles[SIDES];
    struct request_findings findings[SIDES]; /* without the slowest requests */
    struct latency_change
        *rows; /* pools in the order of the summary; then endpoints, the most changed first */
    size_t count;
    struct tail_change tails[SIDES * TAILS_KEPT];
    size_t tail_count;
    struct wait_change *waits; /* the largest change first */
    size_t wait_count;
};

/* Keeps no pointer to sites. False if memory is short. Either way, *diff must be cleared. */
bool latency_diff_find(struct latency_diff *diff, struct call_sites *const sites[SIDES]);
void latency_diff_clear(struct latency_diff *diff);

/* The larger figure over the smaller, if they differ by more than sampling and chance would explain.
 * Otherwise 0. */
double length_change(const struct latency_diff *diff, const struct latency_change *change,
                     enum percentile percentile);

/* A bound if that side has no long wait. */
struct length longest_wait_on(const struct wait_change *change, enum side side);
