/* HotSpot's attach protocol. Call these as the JVM's user. */
#pragma once

#include "cli/attach/process.h"

/* Connects to the JVM's attach listener, and first makes the JVM start it if need be. Sends SIGQUIT only as
 * sigquit_is_safe allows, unless force is set. -1, with err set, on failure. */
int attach_connect(const struct process *jvm, bool force, int64_t deadline_ns, struct error *err);

/* Asks the JVM to load an agent. The connection can be read once Agent_OnAttach has returned or failed. */
bool attach_load(int connection, const char *library, const char *options, struct error *err);

/* Reads why the JVM did not load the agent. Always false. Sets *too_early if the JVM is still starting, so
 * that the same request may succeed in a moment. */
bool attach_explain(int connection, const struct process *jvm, bool *too_early, struct error *err);

/* Says why a JVM may be silent. Always false. */
bool fail_silent(const struct process *jvm, struct error *err);
