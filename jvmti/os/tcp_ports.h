/* What port numbers say about a socket. Any thread may ask. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Which side this process is on in a connection. */
enum direction { DIRECTION_UNKNOWN, DIRECTION_OPENED, DIRECTION_ACCEPTED };

/* Whether the port is one of those that the kernel hands out to sockets that ask for none. */
bool port_is_ephemeral(uint16_t port);

/* Judges a TCP connection by the ports that are being listened on, for a kernel that does not mark accepted
 * sockets. Reading those takes 2% of the time at most; until it may read again, it gives DIRECTION_UNKNOWN.
 */
enum direction direction_by_ports(uint16_t own_port, uint16_t remote_port);
