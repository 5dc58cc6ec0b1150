/* Cuts a track's ticks into spans, however its stacks were found. For track.c. */
#pragma once

#include "agent/platform/sampled_thread.h"

struct thread_snapshot tracker_scene(const struct sample_context *sampling, uint32_t stack,
                                     enum jvm_activity activity);
struct thread_snapshot tracker_gap_scene(const struct sample_context *sampling, enum gap gap);

/* Gives sink the open span up to the tick `end`, as if it had that scene. The track does not change. */
void sampled_thread_emit(const struct batch_sink *sink, const struct sampled_thread *track,
                         struct thread_snapshot scene, uint64_t end);

/* Emits the open span up to that tick, and opens another with the same scene. */
void sampled_thread_cut_span(struct sample_context *sampling, struct sampled_thread *track, uint64_t tick);

/* Gives the whole open span that scene, and no hold. */
void sampled_thread_resolve(struct sampled_thread *track, struct thread_snapshot scene, int64_t found_ns);

/* The thread has been in that scene since that tick. Looks for the owner of a lock that it waits for. */
void sampled_thread_found(struct sample_context *sampling, struct sampled_thread *track,
                          struct thread_snapshot scene, uint64_t tick);

void sampled_thread_set_hold(struct sampled_thread *track, struct lock_info *hold); /* accepts NULL */
