/* The options trigger and retain. */
#pragma once

#include "options/members.h"

/* As the parsers of values.h. */
bool parse_trigger(const char *name, const char *value, void *member, struct error *err); /* struct trigger */
bool parse_retain(const char *name, const char *value, void *member,
                  struct error *err); /* struct retention */

/* Checks the two against the other options, and gives a recording with triggers its default keep. */
bool always_on_options_finish(struct options *options, struct error *err);

/* All of the request's retain= in one. */
struct retention options_retention(const struct options *options);
