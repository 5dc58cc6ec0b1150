/* Cuts a track's ticks into spans, however its stacks were found. For track.c. */
#pragma once

#include "agent/platform/sampled_thread.h"

struct scene tracker_scene(const struct tracker *tracker, uint32_t stack, enum jvm_activity activity);
struct scene tracker_gap_scene(const struct tracker *tracker, enum gap gap);

/* Gives sink the open span up to the tick `end`, as if it had that scene. The track does not change. */
void track_emit(const struct span_sink *sink, const struct track *track, struct scene scene, uint64_t end);

/* Emits the open span up to that tick, and opens another with the same scene. */
void track_cut_span(struct tracker *tracker, struct track *track, uint64_t tick);

/* Gives the whole open span that scene, and no hold. */
void track_resolve(struct track *track, struct scene scene, int64_t found_ns);

/* The thread has been in that scene since that tick. Looks for the owner of a lock that it waits for. */
void track_found(struct tracker *tracker, struct track *track, struct scene scene, uint64_t tick);

void track_set_hold(struct track *track, struct hold *hold); /* accepts NULL */
