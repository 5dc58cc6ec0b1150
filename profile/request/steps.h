/* Reads the steps of a kept request as samples that have a time. */
#pragma once

#include "profile/model.h"

struct step_reader {
    const struct profile *profile;
    struct request request;
    uint32_t index;
    int64_t next_tick;
};

struct timed_step {
    struct sample sample; /* its ticks are not weighted */
    int64_t first_tick;
};

struct step_reader step_reader_of(const struct profile *profile, const struct request *request);

/* False at the end. */
bool step_reader_next(struct step_reader *reader, struct timed_step *step);

/* ticks times weight, as a whole number. *carry starts at 0 and keeps the fractions, so that sums stay right.
 */
uint64_t weighted_ticks(uint64_t ticks, float weight, double *carry);
