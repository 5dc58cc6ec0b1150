/* Gets a recording's profile to where it was asked for. */
#pragma once

#include "agent/recording/recording.h"

/* Whether the files that options names could be written now. */
bool delivery_check_files(const struct options *options, struct error *err);

/* Puts aside the descriptors that writing needs, since a JVM in trouble is often out of them. They are freed
 * for each write. */
void delivery_reserve_files(bool wanted);

/* Writes all that was recorded to the files that request names or, if it names none, to the recording's own.
 * request may be NULL. Tries every file. Says what it did in answer. */
bool delivery_write(struct recording *recording, const struct options *request, FILE *answer,
                    struct error *err);

/* The same, but the profile goes to the command at the other end of channel, in its compact form. */
bool delivery_send(struct recording *recording, const struct options *request, int channel, FILE *answer,
                   struct error *err);

/* recording_upkeep, with each period written to the recording's own files. A failure goes to the log. */
void delivery_upkeep(struct recording *recording);
