/* Adds a part of one profile to another. */
#pragma once

#include "profile/profile.h"

/* The least stretch of whole buckets that holds all of wanted which lies within the profile's duration. Its
 * length is 0 if there is none. Without a timeline, it is the whole duration. */
struct tick_range profile_window(const struct profile *profile, struct tick_range wanted);

struct merge {
    struct tick_range window; /* from profile_window; zeros for all */
    uint64_t offset;          /* the tick in the other profile at which the window begins */
    uint64_t scale;           /* how many of the other's ticks make one; 0 means 1 */
    void *context;
    /* Gets the ticks that would be added, and may change the labels. False leaves the sample out. NULL keeps
     * all. */
    bool (*choose)(void *context, struct profile_labels *labels, uint32_t stack, uint64_t ticks);
};

/* Adds samples, and the pools' other figures in proportion to the window. Times and comments are the
 * caller's. The timeline of `to` ends unless `from` has one too. False, with err set, if memory is short;
 * some may have been added. */
bool profile_merge(struct profile *to, const struct profile *from, const struct merge *merge,
                   struct error *err);

/* An empty profile that can collect the ticks of profile for a while: it has the same buckets. NULL, with err
 * set, if memory is short. */
struct profile *profile_new_supplement(const struct profile *profile, size_t limit_bytes, struct error *err);

/* Adds all of a supplement to its profile. False if memory is short, and then nothing is added. */
bool profile_take_supplement(struct profile *profile, const struct profile *supplement);
