/* HotSpot's attach protocol. Call these functions as the JVM's user. */
#pragma once

#include "cli/attach/process.h"

/* Connects to the JVM's attach listener, and first makes the JVM start the listener if necessary. Unless
 * force is set, sends SIGQUIT only if sigquit_is_safe allows it. Returns -1, with err set, on failure. */
int attach_connect(const struct process *jvm, bool force, int64_t deadline_ns, struct error *err);

/* Asks the JVM to load an agent. The connection can be read once Agent_OnAttach has returned or failed. */
bool attach_load(int connection, const char *library, const char *options, struct error *err);

/* Reads from the connection why the JVM did not load the agent, and sets err. Always returns false. Sets
 * *too_early if the JVM is still starting, in which case the same request may succeed in a moment. */
bool attach_read_failure(int connection, const struct process *jvm, bool *too_early, struct error *err);

/* Sets err to the likely reason why a JVM does not answer. Always returns false. */
bool fail_no_answer(const struct process *jvm, struct error *err);
