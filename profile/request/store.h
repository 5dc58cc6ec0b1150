/* A list of kept requests, packed into one block so that a profile can be copied quickly. Only for the files
 * of profile/. */
#pragma once

#include "profile/request/request.h"

/* Each group has limits of its own, and the largest group gives way. So thousands of tasks that never end do
 * not displace the slow requests, although they are longer. */
enum request_group { GROUP_ENDED, GROUP_OPEN, GROUP_OPEN_THROUGHOUT, REQUEST_GROUPS };

/* A request that is longer than slow_ticks is kept. Any other is kept with a chance of its length in
 * sure_ticks. Both start at 0 and only rise. */
struct keep_limits {
    uint32_t slow_ticks;
    double sure_ticks;
};

/* For each group and each power of two of the length: how many more requests have passed their draws than
 * their chances add up to. That stays between -1 and 1. */
struct draw_balance {
    float surplus[REQUEST_GROUPS][32];
};

struct request_store {
    char *records;
    size_t used_bytes;
    struct growable_array array; /* of bytes */
    struct keep_limits limits[REQUEST_GROUPS];
    uint64_t draws;
    struct draw_balance offers;
    struct intern_table sources; /* the latest tick of each source; see request_store_next */
};

struct request_store request_store_empty(void);
void request_store_clear(struct request_store *store);

/* False if memory is short. Either way, *copy must be cleared. */
bool request_store_copy(struct request_store *copy, const struct request_store *store);
size_t request_store_allocated_bytes(const struct request_store *store);

/* As profile_offer_request and profile_add_request. The block stays within max_bytes. */
bool request_store_offer(struct request_store *store, struct request *request, struct mem_budget budget);
void request_store_add(struct request_store *store, const struct request *request, size_t max_bytes,
                       struct mem_budget budget);

/* Skips an open request if the store has heard of a later tick from its source. That happens when consecutive
 * profiles are merged, and the later one then has the same request at its new length. */
bool request_store_next(const struct request_store *store, size_t *cursor, struct request *request);

/* Calls visit for the stack of each step, which it may change. */
void request_store_visit_stacks(struct request_store *store, void (*visit)(void *context, uint32_t *stack),
                                void *context);
