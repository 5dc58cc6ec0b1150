/* The steps of a request that has not ended. The sampler lock protects them. */
#pragma once

#include "agent/request/report.h"

/* Starts zeroed. */
struct step_list {
    struct open_step *steps;
    uint16_t count;
    uint16_t capacity;
    bool is_coarse; /* see REQUEST_IS_COARSE */
    uint32_t ticks; /* of all steps */
};

void step_list_clear(struct step_list *list);

/* Appends a step, or lengthens the last one if it is the same. A list that has max_steps is first halved: of
 * each run of short steps, one is drawn by its length and gets the ticks of all. max_steps is at least 8, and
 * below MAX_REQUEST_STEPS. *draws counts the random numbers used. */
void step_list_add(struct step_list *list, const struct thread_sample *sample, uint64_t ticks,
                   size_t max_steps, uint64_t *draws);

/* Makes the steps this long in all, by lengthening the last one or by cutting off the end. An empty list
 * stays empty. */
void step_list_set_ticks(struct step_list *list, uint64_t ticks);

void step_list_remap(struct step_list *list, struct compaction *compaction);
