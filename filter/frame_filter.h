/* Matches frames by their function's name, against a list of regexes. Immutable, so any thread may use it;
 * not signal-safe. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct frame_filter;

/* option is the name of the option that gave the patterns, for error messages. Keeps no pointer to the
 * patterns. NULL, with err set, if a pattern does not compile. */
struct frame_filter *frame_filter_new(const char *option, char *const *patterns, size_t count,
                                      struct error *err);
void frame_filter_free(struct frame_filter *filter); /* accepts NULL */

/* Whether any of the patterns matches. filter is a struct frame_filter; it is untyped so that this function
 * can serve as a callback. */
bool frame_filter_matches(void *filter, const char *function);
