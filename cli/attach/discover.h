/* Finds JVMs. */
#pragma once

#include "cli/attach/jvm_info.h"

/* Calls visit for each JVM that the user may look into, in the order of their pids. */
void find_each(void (*visit)(void *context, const struct process *, const struct jvm_info *), void *context);

/* Whether all that can be seen from outside speaks for attaching. */
bool can_attach(const struct process *jvm, const struct jvm_info *identity, struct error *err);

/* Opens the JVM that a pid or a name stands for, if it can be attached to. Whatever the outcome, close it. */
bool find_target(const char *target, struct process *jvm, struct error *err);
