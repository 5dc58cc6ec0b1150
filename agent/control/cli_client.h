/* Talks to a recording's client: the wallprof command that started the recording with REQUEST_OWNS and stays
 * connected to get its profile. These functions never wait for the client, and never call into the JVM. */
#pragma once

#include "agent/recording/recording.h"

/* How long a recoverable recording is kept if its client has not saved it. The manual has this number too. */
enum { UNSAVED_KEEP_MINUTES = 10 };

enum client_event { CLIENT_WAITS, CLIENT_STOPS, CLIENT_HAS_SAVED, CLIENT_GONE };

/* Takes the client's next message, if there is one. A request for a backup is answered at once. */
enum client_event cli_client_poll(int socket, struct recording *recording);

/* Finishes the recording, and sends its profile and then the last answer, with answer_flags added. False if
 * the profile could not be sent. */
bool cli_client_send_result(int socket, struct recording *recording, uint32_t answer_flags,
                            bool is_recoverable);
