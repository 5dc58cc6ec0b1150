/* Tells whether a thread that reads a stream waits for the next request, or is in the middle of some work. */
#pragma once

#include "profile/idle/callers.h"

/* Whether the read is the first of a request, if a client is at the other end. A read of a request's later
 * lines or of its body is not. */
bool reads_next_request(const struct callers *callers);

/* Whether a permanent loop does nothing but read one message after another, as a subscriber does. That is a
 * wait for work whichever side opened the connection. */
bool only_receives(const struct callers *callers);
