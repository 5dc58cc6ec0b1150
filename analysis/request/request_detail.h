/* One request, with the sequence of places where it was. Strings point into the profile. */
#pragma once

#include "analysis/request/distribution.h"
#include "analysis/request/step_causes.h"
#include "profile/request/steps.h"
#include "profile/request/traces.h"

enum { DETAIL_CAUSES = 8 };

struct request_detail {
    const struct step_analyser *analyser;
    const struct joined_request *joined;
    struct request lead; /* the part whose labels stand for the whole */
    struct length length;
    bool is_coarse;       /* see REQUEST_IS_COARSE */
    struct causes causes; /* the largest, with their owners and chains; not weighted */
    uint64_t step_ticks;  /* of all parts together, which may overlap */
};

/* False if memory is short. Either way, *detail must be cleared. */
bool request_detail_find(struct request_detail *detail, const struct joined_request *joined,
                         struct step_analyser *analyser);
void request_detail_clear(struct request_detail *detail);

/* The first part that is an HTTP request, or else the first part. */
struct request lead_of_joined(const struct profile *profile, const struct joined_request *joined);

enum stretch_kind {
    STRETCH_AT_PLACE,
    STRETCH_NOT_RECORDED, /* before the recording began */
    STRETCH_BETWEEN,      /* no sampled thread worked on the request */
};

/* Consecutive steps of one part that have the same cause and peer. */
struct stretch {
    enum stretch_kind kind;
    int64_t first_tick;
    uint64_t ticks;
    const char *thread;
    struct sample sample; /* its first step, if it is at a place */
    size_t cause;         /* an index in request_detail.causes, or their count */
};

/* Starts zeroed. */
struct stretch_cursor {
    uint32_t next_part;
    struct step_reader reader;
    int64_t end_tick; /* of the parts so far */
};

/* Iterates over the stretches, part by part. False at the end. */
bool request_next_stretch(const struct request_detail *detail, struct stretch_cursor *cursor,
                          struct stretch *stretch);
