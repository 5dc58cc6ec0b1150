/* What a request over HTTP may ask of the agent. */
#pragma once

#include "cli/args/arguments.h"

enum { DEFAULT_SECONDS = 30, MAX_SECONDS = 600 };

/* Makes the request for a recording from a URL's query, and from the flags of `serve` where that is silent.
 * False, with err set, if either is wrong. Whatever the outcome, clear *request afterwards. */
bool query_to_request(struct arguments *request, const struct arguments *serve, const char *query,
                      struct error *err);
