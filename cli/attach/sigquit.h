/* Predicts what SIGQUIT, which starts HotSpot's attach listener, would do to a process. Linux tells whether a
 * signal is caught, but not by which handler. */
#pragma once

#include "cli/attach/process.h"

/* Returns the name of a file in the process whose code may have replaced the JVM's handler; the caller frees
 * it. Returns NULL if the program is a launcher that leaves SIGQUIT to the JVM, or if only the JDK imports
 * the C library's signal functions. Root must call this before credentials_assume. */
char *sigquit_find_foreign_handler(const struct process *jvm);

/* Whether the JVM has set up its handling of SIGQUIT. Before that, and with -Xrs, the signal would kill the
 * JVM. */
bool sigquit_is_handled(const struct process *jvm);

/* Whether the JVM's attach listener has been started, even if its socket has since been deleted. */
bool sigquit_has_listener(const struct process *jvm);

/* For a JVM that handles SIGQUIT and has no working socket: whether the signal will do nothing but start the
 * listener. If that cannot be shown, err names --force. */
bool sigquit_is_safe(const struct process *jvm, struct error *err);
