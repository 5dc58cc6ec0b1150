/* Talks to the command that owns a recording. Never waits for it, and never calls into the JVM. */
#pragma once

#include "agent/recording/recording.h"

/* How long a recoverable recording is kept if its owner did not get it. In the manual too. */
enum { ORPHAN_MINUTES = 10 };

enum owner_wish { OWNER_WAITS, OWNER_STOPS, OWNER_HAS_SAVED, OWNER_GONE };

/* Takes the owner's next message, if there is one. */
enum owner_wish owner_listen(int channel, struct recording *recording);

/* Finishes the recording, and sends its profile and the last answer, with these answer_flags too. False if
 * the profile did not get there. */
bool owner_deliver(int channel, struct recording *recording, uint32_t flags, bool is_recoverable);
