/* What makes the slow requests of a pool or an endpoint differ from its other ones. */
#pragma once

#include "analysis/request/latencies.h"
#include "analysis/request/step_causes.h"

enum { TAILS_KEPT = 5, TAIL_CAUSES = 3 };

/* The times come from the kept requests, times their weights. */
struct tail {
    const struct latency *latency; /* its split says which requests are slow */
    struct causes causes;          /* of the slow requests; there may be none under a focus */
    uint64_t slow_ticks;
    double slow_count;
    uint64_t usual_ticks;
    uint64_t usual_cause_ticks[TAIL_CAUSES]; /* of the other requests, at each of those causes */
    bool knows_usual;                        /* enough of the others were seen to say where they never are */
};

struct tails {
    struct tail rows[TAILS_KEPT]; /* the most slow time first, but background pools last */
    size_t count;
};

/* A pool has one tail if its endpoints are alike, and otherwise each endpoint has its own. latencies must
 * outlive the result. False if memory is short. Either way, *tails must be cleared. */
bool tails_find(struct tails *tails, const struct latencies *latencies, struct step_analyser *analyser);
void tails_clear(struct tails *tails);

/* The mean time at a cause of one slow request, and of one other request. */
double tail_slow_ticks_each(const struct tail *tail, size_t cause);
double tail_usual_ticks_each(const struct tail *tail, size_t cause);
