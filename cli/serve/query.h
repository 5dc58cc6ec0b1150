/* Turns the query of an HTTP request into a request to the agent. */
#pragma once

#include "cli/args/arguments.h"

enum { DEFAULT_SECONDS = 30, MAX_SECONDS = 600 };

/* Builds the request for a recording from a URL's query. The flags of `serve` supply what the query leaves
 * out. Returns false, with err set, if either is wrong. Call arguments_clear on request afterwards, even on
 * failure. */
bool query_to_request(struct arguments *request, const struct arguments *serve, const char *query,
                      struct error *err);
