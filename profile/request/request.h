/* Single requests, each with the sequence of places where its thread was.
 *
 * A profile keeps only as many as fit: the slowest, and a random sample of the rest in which a request's
 * chance is proportional to its length. A kept request's weight says how many it stands for. latency.h has
 * the exact counts. Long single waits are kept in the same way, as requests of one step in a list of their
 * own. */
#pragma once

#include "profile/labels.h"

struct profile;
struct sample;

enum request_list { LIST_OF_REQUESTS, LIST_OF_WAITS, REQUEST_LISTS };

/* How the beginning and the end of a request were told. Files store these numbers. */
enum request_boundary {
    BOUNDARY_HTTP,   /* a request of Tomcat or Jetty */
    BOUNDARY_TASK,   /* a task of an executor */
    BOUNDARY_THREAD, /* the life of a thread, virtual or not */
    BOUNDARY_IDLE,   /* the stretch between two idle times */
    BOUNDARY_TRACE,  /* the stretch in which a thread has one trace id */
    BOUNDARY_NAME,   /* the stretch in which a worker has the name of one task */
    BOUNDARIES,
};

/* "http", "task", "thread", "idle", "trace" or "name". */
const char *request_boundary_name(enum request_boundary boundary);

/* Files store these bits. */
enum request_flag {
    REQUEST_IS_OPEN = 1,      /* it had not ended when the profile did */
    REQUEST_MAY_BE_OLDER = 2, /* its beginning was not seen */
    /* Some steps stand for their neighbours too, so only the shares of short steps are right, not their
     * order. */
    REQUEST_IS_COARSE = 4,
    REQUEST_COUNTS_UNSEEN = 8,   /* `unseen` is known */
    REQUEST_ENDED_AT_START = 16, /* the profile before this one has it as open, and just as long */
    /* The next two say what the whole recording showed, since the profile may be only a window of it. */
    REQUEST_BEGAN_LATE = 32,      /* it is open, but did not run throughout; see request_mark_if_late */
    REQUEST_OF_SERVING_POOL = 64, /* its pool has ROLE_SERVES; see pool_roles.h */
    ALL_REQUEST_FLAGS = 127,
};

enum {
    MAX_REQUEST_STEPS = 256,
    MAX_REQUEST_TEXT_BYTES = 2048, /* a longer text is cut */
    MIN_SINGLE_WAIT_TICKS = 8,     /* shorter waits are not told apart from a series of waits */
};

/* Consecutive ticks of a request with one stack and one set of labels. Read it with request_step_read. */
struct request_step {
    uint32_t labels;
    uint32_t stack;
    uint32_t ticks; /* above 0 */
};

/* A text is NULL if it is absent. */
enum request_text {
    REQUEST_THREAD,
    REQUEST_ENDPOINT,
    REQUEST_TRACE_ID,
    REQUEST_SPAN_ID,
    REQUEST_CONTEXT, /* see context.h */
    REQUEST_TEXTS,
};

struct request {
    int64_t first_tick; /* below 0 if it began before the profile, or before its window */
    /* Its length. If that is more than the steps have, the rest lies before them: the server says that the
     * request is older than the recording. */
    uint32_t ticks;
    uint32_t unseen; /* requests of its pool that fell between two ticks just before it */
    float weight;    /* at least 1 */
    uint32_t source; /* the same for all requests of one JVM's recording, also in consecutive files */
    enum request_boundary boundary;
    unsigned flags; /* a set of enum request_flag */
    const char *texts[REQUEST_TEXTS];
    uint32_t step_count; /* from 1 to MAX_REQUEST_STEPS */
    const struct request_step *steps;
};

static inline int64_t request_end_tick(const struct request *request)
{
    return request->first_tick + request->ticks;
}

/* ---- Reading. Pointers are valid until something is added to the profile. */

/* Iterates over the kept requests that overlap the profile's window, in no special order. *cursor starts at
 * 0. */
bool profile_next_request(const struct profile *profile, enum request_list list, size_t *cursor,
                          struct request *request);

/* Sets the labels, stack and ticks of *sample as profile_next_sample would. Its id is NO_ID. */
void request_step_read(const struct profile *profile, const struct request_step *step, struct sample *sample);

/* The pool that the request counts for: the home of its first step. */
const char *request_pool(const struct profile *profile, const struct request *request);

/* Whether the request has a tick in this range. */
bool request_overlaps(const struct request *request, int64_t first_tick, int64_t end_tick);

/* ---- Adding. Offer each request, and add those that are wanted. */

/* Draws whether the request is kept, and raises its weight if so. It reads no texts and no steps. */
bool profile_offer_request(struct profile *profile, enum request_list list, struct request *request);

/* Labels that do not fit are dropped as in profile_add. The labels' stacks and chain are the profile's. */
struct request_step request_step_make(struct profile *profile, const struct profile_labels *labels,
                                      uint32_t stack, uint32_t ticks);

/* Copies the request. To make room it may drop others at random, or this one. */
void profile_add_request(struct profile *profile, enum request_list list, const struct request *request);
