/* Tells kinds of requests, and of profiles that have them. */
#pragma once

#include "profile/request/latency.h"

/* Whether such requests come from outside, so that someone waits for them. */
static inline bool is_server_boundary(enum request_boundary boundary)
{
    return boundary == BOUNDARY_HTTP || boundary == BOUNDARY_TRACE;
}

/* Sets REQUEST_BEGAN_LATE for an open task that is shorter than its recording. Call it before the request
 * goes into a window or a period, which it may fill without being endless. */
void request_mark_if_late(struct request *request, uint64_t recording_ticks);

/* Whether these are tasks or threads that ran for the whole recording, as an event loop does. */
bool latency_row_is_endless(const struct profile *profile, const struct latency_row *row);
bool request_is_endless(const struct profile *profile, const struct request *request);

bool profile_has_requests(const struct profile *profile);

/* Whether the profile's samples were made from some of its requests, as by --slower-than. */
bool profile_is_of_requests(const struct profile *profile);
