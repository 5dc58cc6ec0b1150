/* Judges a recording's triggers, and writes a file for each incident. Call these functions with the control
 * lock. All but the first accept NULL, which stands for a recording without triggers. None calls into the
 * JVM. */
#pragma once

#include "agent/recording/recording.h"

struct triggers;

/* Keeps no pointer to options. NULL, with err set, on failure. */
struct triggers *triggers_new(const struct options *options, struct error *err);
void triggers_free(struct triggers *triggers);

/* Judges the windows that have ended, and writes the file of an incident if that is due. A file that
 * cannot be written is tried again while the incident is kept. */
void triggers_poll(struct triggers *triggers, struct recording *recording);

/* The monotonic time for the next triggers_poll, or INT64_MAX. */
int64_t triggers_due_ns(const struct triggers *triggers, const struct recording *recording);

/* Writes a pending file at once, and tries unwritten ones for the last time, because the recording has
 * finished. */
void triggers_finish(struct triggers *triggers, struct recording *recording);

/* Prints which triggers are set, and where their files go. */
void triggers_print_start(const struct triggers *triggers, const struct recording *recording, FILE *out);

/* Prints that, what judging costs, and the latest incidents. */
void triggers_print_status(const struct triggers *triggers, const struct recording *recording, FILE *out);
