/* Joins the kept requests that are parts of one piece of work, which hopped between threads.
 *
 * Parts have the same trace id and come from the same JVM. But a caller may send many HTTP requests in one
 * trace, so each HTTP request with a span id of its own begins a new joined request. */
#pragma once

#include "profile/request/request.h"

struct request_part {
    size_t cursor; /* with which profile_next_request gives it */
    const char *trace_id;
    int64_t first_tick;
    uint32_t source;
};

/* Most have one part. The time between parts counts for the length. */
struct joined_request {
    int64_t first_tick;
    uint32_t ticks;
    uint32_t part_count;
    const struct request_part *parts; /* by their first ticks */
    bool is_open;
    bool may_be_older;
    bool is_background; /* left for the caller to set */
};

struct joined_requests {
    struct joined_request *rows; /* in no special order */
    size_t count;
    struct request_part *parts;
    size_t part_count;
};

/* The profile must not change while the result lives. False if memory is short. Either way, *joined must be
 * cleared. */
bool joined_requests_find(struct joined_requests *joined, const struct profile *profile);
void joined_requests_clear(struct joined_requests *joined);

struct request request_of_part(const struct profile *profile, const struct request_part *part);
