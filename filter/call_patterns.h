/* A user's list of call patterns, such as "Mailer.run > Object.wait". Each part of a pattern is a regex, or a
 * plain part of a function's name, and may end in ":LINE". Each part's function must call the next one's
 * directly. Immutable, so any thread may use it; not signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct call_patterns;

/* option is the name of the option that gave the patterns, for error messages. There may be MAX_IDLE_RULES of
 * them. Keeps no pointer to them. NULL, with err set, if one does not compile. */
struct call_patterns *call_patterns_new(const char *option, char *const *patterns, size_t count,
                                        struct error *err);
void call_patterns_free(struct call_patterns *patterns); /* accepts NULL */

/* The next two serve as callbacks, so `patterns` is untyped. */

/* Whether the last part of any pattern matches the function. */
bool call_patterns_may_end_in(void *patterns, const char *function);

/* A bit for each pattern that ends in the first of these frames. Each frame is called by the next. */
uint64_t call_patterns_match(void *patterns, const char *const *functions, const uint32_t *lines,
                             size_t count);
