/* Finds the JVMs on this machine. */
#pragma once

#include "cli/attach/jvm_info.h"

/* Calls visit for each JVM that the user may inspect, in the order of their pids. */
void discover_jvms(void (*visit)(void *context, const struct process *, const struct jvm_info *),
                   void *context);

/* Checks for the obstacles to attaching that can be seen from outside the JVM. */
bool can_attach(const struct process *jvm, const struct jvm_info *info, struct error *err);

/* Opens the JVM that target, a pid or a name, stands for, and checks that it can be attached to. Call
 * process_close afterwards, even on failure. */
bool discover_target(const char *target, struct process *jvm, struct error *err);
