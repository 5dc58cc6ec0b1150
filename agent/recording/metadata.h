/* What a recording adds to a profile besides the samples: its times, its thread counts and the comments. */
#pragma once

#include "agent/recording/state.h"

/* May wait for a regex that is running on a thread's name, so do not call it under engine_lock. */
struct thread_counts recording_count_threads(const struct recording *recording);

/* Reads the engine's counters, for a profile that ends at end_tick. Call it under engine_lock, unless the
 * recording is finished. recording_add_metadata fills in the rest of the result. */
struct recording_stats recording_read_stats(const struct recording *recording, uint64_t end_tick);

/* Sets the start and duration of the aggregator's profile from the aggregator's ticks. */
void recording_set_times(struct recording *recording, const struct aggregator *aggregator);

/* Completes stats, and puts them into the profile's comments. False, with err set, if memory is short. */
bool recording_add_metadata(const struct recording *recording, struct profile *profile,
                            struct recording_stats *stats, struct error *err);
