/* Chooses samples by thread and state, and applies the user's idle rules. */
#pragma once

#include "input/combine/selection.h"
#include "profile/merge.h"

/* Initialise selection, and leave the rest zero. The other members accumulate over all merged profiles. */
struct sample_filter {
    const struct selection *selection;
    bool matched;           /* some name has matched */
    bool met_no_state;      /* a sample was left out because its state is unknown */
    uint64_t matched_rules; /* a bit for each of the idle rules */
    char others[900];       /* the names that did not match, each after ", "; it says if there are more */
};

/* As profile_merge, but the filter chooses the samples. */
bool sample_filter_merge(struct sample_filter *filter, struct profile *to, const struct profile *from,
                         struct merge merge, struct error *err);
