/* Guards a server on loopback against DNS rebinding. In that attack a web page makes its own host name
 * resolve to 127.0.0.1, so that the browser lets the page read our replies. Such a request has the page's
 * name in its Host header. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

bool address_is_loopback(const struct sockaddr *address);

/* Whether the value of a Host header, with or without a port, is a name that no stranger controls: an IP
 * address, localhost, a name under localhost, or this machine's name. */
bool host_is_trusted(const char *value);
