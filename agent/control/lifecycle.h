/* What happens to recordings without a request: periods and durations end, clients send messages or hang up,
 * unsaved recordings expire, and the JVM exits. Call these functions with the control lock. */
#pragma once

#include "agent/control/registry.h"

/* The line that follows the error if a finished recording could not be written. */
#define NOT_WRITTEN_MESSAGE \
    "sampling has stopped, and the profile is kept: send stop with a file= that can be written\n"

/* Finishes the recording, and sends its profile to its client or writes its files. Then discards the entry,
 * unless the recording awaits a fetch, could not be written, or is now unsaved. */
void lifecycle_end(struct recording_entry *entry);

/* Handles the next message of each client, and discards the unsaved recordings that have expired. */
void lifecycle_poll_clients(void);

/* Brings the figures of the executors up to now, for a profile that is about to be written. Calls into the
 * JVM. */
void lifecycle_report_executors(void);

/* Does that and everything else that is due. Calls into the JVM. Returns the monotonic time for the next
 * call. */
int64_t lifecycle_poll(void);

/* Finishes all recordings, and writes or sends them. Does not call into the JVM, so it frees nothing. */
void lifecycle_exit(void);
