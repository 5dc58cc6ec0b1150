/* Reads Jetty's requests, from the HttpConnection that a thread is reading. Jetty 9.4 to 11 share most of
 * their fields, and 12 has others. */
#pragma once

#include "jvmti/request/server.h"

/* Whether the connection has the fields of a version that we know. */
bool jetty_is_readable(uintptr_t connection);

/* thread is the Thread whose current connection this is. */
struct http_request jetty_request_of(uintptr_t connection, uintptr_t thread);

/* These take the object of such a request. */
int64_t jetty_start_ns(uintptr_t request);
void jetty_read_endpoint(uintptr_t request, bool uses_path, struct endpoint *endpoint);
