/* Follows the requests of virtual threads. A request is an HTTP request, or else the thread's life up to its
 * end or to idle time.
 *
 * Its steps come from the samples that happen to find its thread. But from the first of those on, each pass
 * checks whether the request has ended. And the ids of threads count up, so a thread's id tells when it
 * began. A request that is sampled only once thus has its right length, and a weight for the chance that none
 * found it.
 *
 * Only the thread that samples virtual threads may call the functions that call into the JVM, and without the
 * sampler lock. All others need that lock. */
#pragma once

#include "agent/request/open_request.h"

struct vthread_requests;

/* NULL if memory is short. */
struct vthread_requests *vthread_requests_new(struct request_tracker *tracker, const struct batch_sink *sink);

/* Calls into the JVM, from any attached thread, once no pass can run. Accepts NULL. */
void vthread_requests_free(struct vthread_requests *requests);

/* Ends the requests that have ended since the last pass. This pass covers these ticks. Calls into the JVM. */
void vthread_requests_begin_pass(struct vthread_requests *requests, struct tick_range pass);

/* Gives sink the open requests. `tick` is the first that has not been sampled. These two accept NULL. */
void vthread_requests_report(const struct vthread_requests *requests, uint64_t tick,
                             const struct batch_sink *sink);
void vthread_requests_remap(struct vthread_requests *requests, struct compaction *compaction);
