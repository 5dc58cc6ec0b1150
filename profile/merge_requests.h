/* The part of a merge that concerns requests. Only for merge.c. */
#pragma once

#include "profile/merger.h"

/* Adds the kept requests and waits, and the counts of requests. Call it after adding the samples. */
void merger_add_requests(struct merger *merger);

/* See merge.makes_samples_of_steps. */
void merger_add_steps(struct merger *merger);
