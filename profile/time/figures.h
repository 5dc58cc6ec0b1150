/* Named figures over time, of the JVM or of a pool, such as pauses or the length of a queue. A profile keeps
 * a count, a sum and a maximum for each key and each bucket of its timeline. Figures follow the profile
 * through copies, windows, merges and files, and count against its limit. If they take too much of it, their
 * buckets get wider than those of the timeline; the pools' figures never widen the JVM's. */
#pragma once

#include "profile/profile.h"

struct figure_key {
    const char *name;   /* with its unit, as in "gc_pause_ns". Files store it, so it never changes. */
    const char *detail; /* divides a name further, as by the cause of a pause; or NULL */
    const char *pool;   /* NULL for a figure of the JVM */
};

void figure_add(struct figure *total, struct figure figure);

/* The part of a figure that falls into `part`, if it is spread evenly over `whole`. Adjacent parts add up
 * exactly, a count of 1 falls on the first tick, and each part has the maximum. Zeros if the two ranges do
 * not overlap. */
struct figure figure_part(struct figure figure, struct tick_range whole, struct tick_range part);

/* Spreads the figure over the range, as figure_part does. Does nothing if a new key does not fit. */
void profile_add_figure(struct profile *profile, const struct figure_key *key, struct figure figure,
                        struct tick_range when);

/* The total within a range of ticks; zeros if there is none. A NULL detail stands for all details. A joined
 * pool (see profile_use_joins) has the figures of all its members. */
struct figure profile_figure_during(const struct profile *profile, const struct figure_key *key,
                                    struct tick_range when);

/* As profile_figure_during, for the whole profile. */
struct figure profile_figure(const struct profile *profile, const struct figure_key *key);

/* Iterates over the keys as they were added, and returns false at the end. *cursor starts at 0. The texts
 * point into the profile. */
bool profile_next_figure_key(const struct profile *profile, size_t *cursor, struct figure_key *key);

/* One stored bucket of one key. */
struct figure_entry {
    struct figure_key key;
    struct tick_range when;
    struct figure figure;
};

/* Cuts the entry down to its part within the window, and counts its ticks from the window's start. False if
 * it has no such part. */
bool figure_entry_clip(struct figure_entry *entry, struct tick_range window);

/* As profile_next_figure_key, but over all buckets of all keys, in no order. */
bool profile_next_figure(const struct profile *profile, size_t *cursor, struct figure_entry *entry);

/* As profile_add_figure, for a bucket of another profile. It first widens the buckets to that one's length,
 * since its figure is not known in more detail. */
void profile_add_figure_entry(struct profile *profile, const struct figure_entry *entry);
