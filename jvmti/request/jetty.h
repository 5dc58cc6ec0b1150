/* Reads Jetty's requests, from the channel that a thread handles. Jetty 9.4 to 11 share most of
 * their fields, and 12 has others. */
#pragma once

#include "jvmti/request/server.h"

/* An HttpConnection's channel: an HttpChannel, or in Jetty 12 an HttpChannelState. */
uintptr_t jetty_channel_of(uintptr_t connection);

/* Whether the channel has the fields of a version that we know. */
bool jetty_is_readable(uintptr_t channel);

/* thread is the Thread that was found with this channel. */
struct http_request jetty_request_of(uintptr_t channel, uintptr_t thread);

/* Whether that thread has the channel for as long as the serial stays the same. Otherwise the request may
 * have gone on to another thread. */
bool jetty_stays_on_thread(uintptr_t channel);

struct http_witnesses jetty_witnesses(const struct http_request *found);

/* These take the object of such a request. */
int64_t jetty_start_ns(uintptr_t request);
void jetty_read_endpoint(uintptr_t request, bool uses_path, struct endpoint *endpoint);
