/* Adds a part of one profile to another. */
#pragma once

#include "profile/merge_settings.h"

struct runs;
struct sample;

/* The smallest range of whole buckets that covers the part of wanted within a profile's duration. Its length
 * is 0 if there is no such part. If the profile has no timeline (bucket_ticks is 0), it is the whole
 * duration.
 */
struct tick_range merge_window(const struct profile_times *times, uint64_t bucket_ticks,
                               struct tick_range wanted);

/* As merge_window, with the times and buckets of profile. */
struct tick_range profile_window(const struct profile *profile, struct tick_range wanted);

/* Adds the samples, the requests, the figures over time, and the pools' facts as pool_facts_of_part gives
 * them. The caller sets times and comments. `to` loses its timeline if `from` has none. False, with err set,
 * if memory is short; some samples may have been added. */
bool profile_merge(struct profile *to, const struct profile *from, const struct merge *merge,
                   struct error *err);

/* As profile_merge, with the result of runs_new(from), and so it cannot fail. */
void profile_merge_runs(struct profile *to, const struct profile *from, const struct runs *runs,
                        const struct merge *merge);

/* Repeats in `to` the calls of profile_set_home that `from` has had. */
void profile_copy_homes(struct profile *to, const struct profile *from);

struct heavy_cursor {
    size_t position;
    unsigned round;
};

/* As profile_next_sample, but roughly in the order of falling ticks. *cursor starts zeroed. */
bool profile_next_heavy_sample(const struct profile *profile, struct heavy_cursor *cursor,
                               struct sample *sample);

/* Makes a supplement: an empty profile with the same buckets, which collects new ticks while profile is being
 * written. NULL, with err set, if memory is short. */
struct profile *profile_new_supplement(const struct profile *profile, size_t limit_bytes, struct error *err);

/* Adds all of a supplement to its profile. False if memory is short, and then nothing is added. */
bool profile_take_supplement(struct profile *profile, const struct profile *supplement);
