/* Adds to a recording how its container was throttled. The kernel's counters are in files, so they are read
 * by the service thread and by requests, never by a timer thread. */
#pragma once

#include <stdint.h>

struct recording;

/* Adds what has happened since the previous call. Call it without the sampler lock: when sampling has begun,
 * at each poll, and before a profile is taken. */
void recording_read_throttling(struct recording *recording);

/* When the next reading is due. INT64_MAX if the JVM has no CPU limit. */
int64_t recording_throttling_due_ns(const struct recording *recording);
