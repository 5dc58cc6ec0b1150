/* One recording, from its start to its files. One thread at a time may use it. */
#pragma once

#include <stdio.h>

#include "agent/options.h"

struct recording;

/* Whether the files that options names could be written now. */
bool recording_check_files(const struct options *options, struct error *err);

/* Starts sampling, and on success takes over options. Calls into the JVM. NULL, with err set, on failure. */
struct recording *recording_start(struct options *options, struct error *err);

/* Calls into the JVM. Accepts NULL. */
void recording_free(struct recording *recording);

/* The monotonic time at which it should be finished and written: INT64_MAX if it has no duration or is
 * finished, and in the past if it has failed. */
int64_t recording_end_ns(const struct recording *recording);

/* Stops sampling for good. */
void recording_finish(struct recording *recording);
bool recording_is_finished(const struct recording *recording);

/* Lets go of the JVM's threads, which a finished recording would keep from being collected. Calls into the
 * JVM. */
void recording_release_threads(struct recording *recording);

/* Writes all that was recorded to the files that request names or, if it names none, to the recording's own.
 * request may be NULL. Tries every file. Says what it did in answer. */
bool recording_write(struct recording *recording, const struct options *request, FILE *answer,
                     struct error *err);

/* The same, but the files go to the command at the other end of channel. */
bool recording_send(struct recording *recording, const struct options *request, int channel, FILE *answer,
                    struct error *err);

const struct options *recording_options(const struct recording *recording);
bool recording_has_matched(struct recording *recording);

/* Each prints lines for the user. */
void recording_print_start(struct recording *recording, FILE *answer);
void recording_print_no_match(struct recording *recording,
                              FILE *answer); /* nothing if a thread has matched */
void recording_print_status(struct recording *recording, FILE *answer);
