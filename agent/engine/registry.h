/* Finds each recording its feed, and tells all feeds of the JVM's threads. One thread at a time may call
 * these. */
#pragma once

#include "agent/engine/engine.h"

/* A filter on a feed. */
struct subscription {
    struct engine *engine;
    int slot;
};

/* Starts a feed unless one suits the options. Calls into the JVM. */
bool engine_registry_join(const struct options *options, struct subscription *subscription,
                          struct error *err);

/* Does not call into the JVM, and so leaves the freeing of a feed to engine_registry_sweep. */
void engine_registry_leave(const struct subscription *subscription);

/* Calls into the JVM. Returns whether any feed is left. */
bool engine_registry_sweep(void);
