/* Finds each recording its feed, and tells all feeds of the JVM's threads. One thread at a time may call
 * these. */
#pragma once

#include "agent/engine/engine.h"

/* A filter on a feed. */
struct seat {
    struct feed *feed;
    int slot;
};

/* Starts a feed unless one suits the options. Calls into the JVM. */
bool feeds_join(const struct options *options, struct seat *seat, struct error *err);

/* Does not call into the JVM, and so leaves the freeing of a feed to feeds_sweep. */
void feeds_leave(const struct seat *seat);

/* Calls into the JVM. Returns whether any feed is left. */
bool feeds_sweep(void);
