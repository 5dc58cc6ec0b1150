/* Chooses samples by thread and state, and applies the user's idle rules. Only for input/. */
#pragma once

#include "input/combine/combine.h"
#include "profile/merge.h"

/* Start it with the narrowing and zeros. It counts on over all profiles. */
struct sample_filter {
    const struct selection *narrowing;
    bool matched;      /* a name */
    bool met_no_state; /* and left that sample out */
    char others[400];  /* some names that did not match, each after ", " */
};

/* As profile_merge, with merge's choice made by the sieve. */
bool sieve_merge(struct sample_filter *sieve, struct profile *to, const struct profile *from,
                 struct merge merge, struct error *err);
