/* Tells a JVM that the user launched with the agent from a child that has only inherited the option, through
 * JAVA_TOOL_OPTIONS or a copy of its parent's flags. The parent leaves a marker in its environment. */
#pragma once

#include <stdbool.h>

/* Whether an ancestor of this process was launched with this option string. */
bool inheritance_has(const char *options);

/* Makes inheritance_has true in the descendants of this process. Does nothing if memory is short. */
void inheritance_pass_on(const char *options);
