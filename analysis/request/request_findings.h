/* All that a summary says about requests. */
#pragma once

#include "analysis/request/request_detail.h"
#include "analysis/request/single_waits.h"
#include "analysis/request/tails.h"

enum { USUAL_LATENCY_ROWS = 100 };

struct request_findings {
    struct latencies latencies;
    struct tails tails;
    struct single_waits waits;
    /* All kept requests, the slowest first, but background and endless tasks after all others. */
    struct joined_requests slowest;
    double dropped;                 /* requests that a tick found, and that were not kept */
    struct step_analyser *analyser; /* for request_detail_find; NULL if no request was kept */
};

/* Keeps max_rows pools and endpoints. sites must outlive the result, which must not be moved. False if memory
 * is short. Either way, *findings must be cleared. */
bool request_findings_find(struct request_findings *findings, const struct call_sites *sites,
                           size_t max_rows);
void request_findings_clear(struct request_findings *findings);
