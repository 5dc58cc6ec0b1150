/* Finds the causes of the time of some kept requests, as causes.h does for a whole profile. */
#pragma once

#include "analysis/cause/causes.h"

/* What all such searches in one profile share. It must not be moved. */
struct step_analyser {
    const struct profile *profile;
    const struct call_sites *sites;
    struct side_source sources[SIDES];
    struct owner_table owners;
};

/* sites must outlive the result. NULL if memory is short. */
struct step_analyser *step_analyser_new(const struct call_sites *sites);
void step_analyser_free(struct step_analyser *analyser); /* accepts NULL */

struct request_source {
    /* Iterates over the requests. *cursor starts at 0. Each step counts times its request's weight. */
    bool (*next)(const void *context, size_t *cursor, struct request *request);
    const void *context;
};

/* False if memory is short. Either way, *causes must be cleared. */
bool step_causes_find(struct causes *causes, struct step_analyser *analyser, struct request_source source,
                      size_t max_causes);

/* The index of the cause that the step counts for, or causes->count if there is none. */
size_t cause_of_step(const struct causes *causes, const struct call_sites *sites, const struct sample *step);
