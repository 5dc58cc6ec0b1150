/* One recording, from its start to its end. snapshot.h gets its profile, and rotation.h closes its periods.
 * Call the functions of all three with the control lock. */
#pragma once

#include <stdio.h>

#include "agent/recording/written_files.h"
#include "options/options.h"

struct recording;

/* Starts sampling, and on success takes over options. Calls into the JVM. NULL, with err set, on failure. */
struct recording *recording_start(struct options *options, struct error *err);
void recording_free(struct recording *recording); /* accepts NULL */

/* The monotonic time at which the recording should be finished and written. That is INT64_MAX if it has no
 * duration or is finished, and in the past if its engine has failed. */
int64_t recording_end_ns(const struct recording *recording);

/* Stops sampling for good. Does not call into the JVM, so engine_registry_sweep frees the engine later. */
void recording_finish(struct recording *recording);
bool recording_is_finished(const struct recording *recording);

const struct options *recording_options(const struct recording *recording);

struct written_files *recording_written_files(struct recording *recording);

/* Whether any thread has ever matched the filter. */
bool recording_has_matched(struct recording *recording);

/* Prints a line such as "recording 3 of 40 threads every 10 ms". */
void recording_print_start(struct recording *recording, FILE *answer);

/* Prints the largest pools if no thread has matched, to help the user correct the filter. */
void recording_print_no_match(struct recording *recording, FILE *answer);
