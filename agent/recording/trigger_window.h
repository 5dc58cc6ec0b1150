/* Cuts a recording with triggers into windows of about 2 s, each in a small profile of its own. So triggers
 * are judged without a copy of what is kept, and in the same detail however long that is. Call these
 * functions with the control lock. They do nothing for a recording without triggers. */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct profile;
struct recording;

/* The monotonic time from which recording_take_window has a window, or INT64_MAX. */
int64_t recording_window_due_ns(const struct recording *recording);

/* The oldest window that has ended, which the caller frees; or NULL. Windows follow each other without a gap,
 * and are whole buckets of trigger_bucket_ticks. One is longer if the one before it was taken late. */
struct profile *recording_take_window(struct recording *recording);

/* The rest are for recording.c, and are as the functions of rotation.h. */

bool trigger_windows_init(struct recording *recording, struct error *err);
void trigger_windows_attach(struct recording *recording);
void trigger_windows_detach(struct recording *recording); /* under engine_lock */
void trigger_windows_clear(struct recording *recording);
