/* All that a summary says about a profile, whether as text or as JSON. */
#pragma once

#include "analysis/cause/root_causes.h"
#include "analysis/hang_findings.h"
#include "analysis/pool/pool_usage.h"
#include "analysis/request/request_findings.h"
#include "analysis/time/spikes.h"

/* What was taken as the application. */
struct application_finding {
    const char *pattern;  /* the user's, or NULL */
    bool pattern_matches; /* some frame */
    const char *host;     /* a function of the host, see application.h; NULL if there is none */
    bool host_has_main;
    uint64_t host_ticks; /* of the causes that were kept, those whose call site is the host's */
};

struct findings {
    struct application_finding application;
    struct pool_usages usages;
    struct causes causes;
    struct root_causes root_causes;
    struct spikes spikes;
    struct hang_findings hangs;
    struct request_findings requests;
    struct call_sites *sites;
};

/* Keeps the largest causes: as many as profile_set_top asked for, or else usual_causes. False if memory is
 * short. Either way, *findings must be cleared. */
bool findings_find(struct findings *findings, const struct profile *profile, size_t usual_causes);
void findings_clear(struct findings *findings);
