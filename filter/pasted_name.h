/* Helps a user who pastes a name from our output where a regex is expected. */
#pragma once

#include <stdbool.h>

/* Returns a copy of pattern in which each $ that could never match as an anchor stands for itself, as in
 * "Orders$1.run". The caller frees it. NULL if memory is short. */
char *escape_dollars_in_names(const char *pattern);

struct name_hint {
    char text[512]; /* "to match that name, write '...'", or empty */
};

/* Gives a hint if pattern looks like a name which, as a regex, would not match itself: "Broker[main] Task-*",
 * "pool-*-thread-*" or "[web-*]". option is the name of the option that gave it. If the pattern does not
 * compile, less evidence is needed. */
struct name_hint name_hint_of(const char *option, const char *pattern, bool compiles);
