/* A copy of the agent at another path is another library, with its own state. So all requests go to the copy
 * that was loaded first. */
#pragma once

/* The first copy's exported function of that name, or NULL if this is the first copy. Call it first in each
 * entry point: it also keeps the agent loaded, and lets the command find it again. */
void *copies_find_first(const char *function);
