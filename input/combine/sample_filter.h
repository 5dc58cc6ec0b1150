/* Chooses samples and requests by thread, state and label, and applies the user's idle rules. */
#pragma once

#include "input/combine/name_list.h"
#include "input/combine/selection.h"
#include "profile/merge.h"

/* Initialise the first two members, and leave the rest zero. Those accumulate over all merged profiles. */
struct sample_filter {
    const struct selection *selection;
    bool uses_requests;      /* the caller will replace the samples with the steps of the requests */
    bool matched_labels;     /* some sample or request had all the labels */
    bool matched;            /* some name has matched */
    bool met_no_state;       /* a sample was left out because its state is unknown */
    uint64_t matched_rules;  /* a bit for each of the idle rules */
    struct name_list others; /* the names that did not match */
};

/* As profile_merge, but the filter chooses the samples. */
bool sample_filter_merge(struct sample_filter *filter, struct profile *to, const struct profile *from,
                         struct merge merge, struct error *err);
