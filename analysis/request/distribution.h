/* Percentiles of the lengths of requests, and where their slow tail begins.
 *
 * A length is a count of ticks, which is off by up to two. So a figure says whether it is only a bound. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum length_kind {
    LENGTH_UNKNOWN, /* there are too few requests for this figure */
    LENGTH_ABOUT,
    LENGTH_BELOW,    /* too short to measure at this interval */
    LENGTH_AT_MOST,  /* it comes from the requests that a tick found, which lean to the long ones */
    LENGTH_AT_LEAST, /* the request had not ended, or its beginning was not seen */
};

struct length {
    double ticks;
    enum length_kind kind;
};

enum percentile { MEDIAN, P90, P99, P99_5, P99_9, LONGEST, PERCENTILES };

/* "median", "p99.5", "longest" and so on. */
const char *percentile_name(enum percentile percentile);

/* Requests of about one length. */
struct length_class {
    const char *pool, *endpoint;
    double count;
    float unseen;
    float mean_ticks;
    uint32_t max_ticks;
    uint8_t boundary; /* enum request_boundary */
    uint8_t flags;    /* a set of enum latency_flag */
};

struct distribution {
    const struct length_class *classes; /* the shortest first */
    size_t class_count;
    double unseen; /* requests that are shorter than all of those */
};

double distribution_count(const struct distribution *distribution);

struct length distribution_percentile(const struct distribution *distribution, enum percentile percentile);

/* How many requests are longer than that. */
double distribution_count_over(const struct distribution *distribution, double ticks);

/* The slow requests are those that are longer than `ticks`. All zero if there is no real tail. */
struct tail_split {
    double ticks;
    double slow_count;
    double slow_ticks; /* of all of them */
};

/* interval_ns is used to make the split a round time. */
struct tail_split distribution_split(const struct distribution *distribution, int64_t interval_ns);
