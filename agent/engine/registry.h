/* The table of engines. It finds or starts an engine for each recording, and passes the JVM's thread events
 * on to all engines. One thread at a time may call these functions; in the agent, the holder of control_lock.
 */
#pragma once

#include "agent/engine/engine.h"
#include "agent/engine/executor_watch.h"

/* One recording's filter on an engine. */
struct subscription {
    struct engine *engine;
    int slot; /* of the filter, in the engine's thread set */
};

/* Adds the options' filter to an engine that suits them, or to a new one. Calls into the JVM. */
bool engine_registry_join(const struct options *options, struct subscription *subscription,
                          struct error *err);

/* Does not call into the JVM, and so leaves it to engine_registry_sweep to free an unused engine. */
void engine_registry_leave(const struct subscription *subscription);

/* Calls executor_watch_poll for each engine that is in use, and returns the earliest result. */
int64_t engine_registry_read_executors(bool must_report, jvm_caller *call_jvm);

/* Frees the engines without a subscription. Returns whether any engine is left. Calls into the JVM. */
bool engine_registry_sweep(void);
