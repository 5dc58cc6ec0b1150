/* A symptom is a trigger's condition at one place, as found in the latest window of a recording. One that
 * lasts is reported for each window. */
#pragma once

#include "analysis/cause/causes.h"
#include "base/trigger.h"
#include "profile/request/request.h"

/* The pointers are into the window's profile, or valid only during the call of the sink. */
struct symptom {
    enum trigger_kind kind;
    uint64_t key;        /* the same in each window, and when the symptom comes back */
    const char *pool;    /* whose threads have it; NULL for a pause of the whole JVM */
    const char *blocker; /* the pool that they wait for; may be NULL */
    int64_t age_ns;      /* at the end of the window */
    double size;         /* its threads; for slow requests, their number; for a pause, its seconds */
    bool has_lasted;     /* it is a spike of an earlier window, and so starts no incident */
    int rank;            /* of two symptoms of one kind, that with the higher rank is the better reason */

    double usual_threads;      /* of a spike */
    bool is_spread;            /* it is of the pool's busy threads, and not of one cause */
    double queue_length;       /* of a saturated pool; below 0 if it is not known */
    const struct cause *cause; /* where most of the threads were; may be NULL */
    const struct hang *hang;   /* of a deadlock or stuck threads, with one of its rows */
    const struct hang_row *row;
    const struct request *request; /* the slowest of the slow requests, with its longest step */
    const struct sample *step;
    struct call_site site; /* of row or step */
};

/* How well a symptom explains a file. */
struct reason_weight {
    int rank;
    double size;
    int64_t window_ns; /* when it was found */
};

/* Whether the later of two symptoms of one kind is the better reason: by its rank, or else by being much
 * larger in the same window. */
bool reason_outweighs(struct reason_weight later, struct reason_weight earlier);

static inline struct reason_weight reason_weight_of(const struct symptom *symptom, int64_t window_ns)
{
    return (struct reason_weight){symptom->rank, symptom->size - symptom->usual_threads, window_ns};
}

/* One window that is being judged. */
struct window_check {
    const struct profile *profile;
    const struct call_sites *sites;
    void *context;
    void (*report)(void *context, const struct profile *window, const struct symptom *symptom);
};

/* Folds a text, which may be NULL, into a key. Ids differ from one window to the next, so keys are made of
 * texts. */
uint64_t key_with_text(uint64_t key, const char *text);
uint64_t key_with_site(uint64_t key, const struct profile *profile, const struct call_site *site);

/* Finds the query's largest cause, and copies it to *cause. False if there is none, or if memory is short. */
bool largest_cause_find(struct cause *cause, const struct window_check *check, struct cause_query query);

/* The pool that the cause's threads waited for during most of their time, or NULL. */
const char *blocker_of(const struct cause *cause);
