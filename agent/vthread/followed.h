/* The members of struct vthread_requests, which requests.c and request_tags.c share. */
#pragma once

#include "agent/request/open_request.h"
#include "agent/vthread/births.h"
#include "agent/vthread/idle_tasks.h"
#include "base/hash.h"

enum { MAX_FOLLOWED = 512 };

struct followed {
    uint64_t id;
    struct open_request *request; /* NULL once it has ended; the next pass then removes the entry */
    struct jvm_request_cache *cache;
    filter_bits matches;
    double miss_chance;  /* that one tick's samples do not have the thread */
    uint32_t task_key;   /* see idle_tasks.h */
    uint64_t alive_tick; /* the latest at which the request was known to go on */

    /* Only for the thread that samples: */
    struct jvm_thread thread;
    struct jvm_virtual_ref *ref;
    enum jvm_lookup_result found; /* at this pass; JVM_NONE if the thread has ended */
    bool has_identity;
};

struct vthread_requests {
    struct request_tracker *tracker;
    struct batch_sink sink;
    struct tick_range pass;
    uint64_t passes;
    uint64_t last_id;
    uint64_t last_held_id; /* only for the thread that samples */
    /* Only 1 in 2 to this power of the threads are followed, chosen by a hash of their ids. */
    unsigned halvings;
    uint64_t roomy_passes; /* for so many in a row, twice as many could have been followed */
    struct births births;
    struct idle_tasks idle_tasks;
    struct request_reading reading;      /* the latest of vthread_requests_read */
    struct jvm_request_cache *new_cache; /* from that reading, if its thread is not followed */
    uint32_t unreported; /* requests that ended without a step, which the next one counts as unseen */
    size_t count;
    struct followed followed[MAX_FOLLOWED];
};

static inline double power(double base, uint64_t exponent)
{
    double result = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2)
            result *= base;
        base *= base;
    }
    return result;
}

/* After a late pass, only the ticks that are certain count for a request, or a quick one would look slow. */
static inline bool is_late_pass(const struct vthread_requests *requests)
{
    return requests->pass.length > MAX_UNCERTAIN_TICKS + 1;
}

static inline uint64_t last_tick_of(struct tick_range range)
{
    return range.first_tick + range.length - 1;
}

static inline bool is_chosen(const struct vthread_requests *requests, int64_t serial)
{
    return (random_at(0, (uint64_t)serial) & ((UINT64_C(1) << requests->halvings) - 1)) == 0;
}

/* Ends the request after followed->alive_tick. */
void followed_end(struct vthread_requests *requests, struct followed *followed);

/* Forgets the request without reporting it. */
void followed_drop(struct vthread_requests *requests, struct followed *followed);

/* Ends the request if the reading shows another. */
void followed_apply_reading(struct vthread_requests *requests, struct followed *followed,
                            const struct request_reading *reading);
