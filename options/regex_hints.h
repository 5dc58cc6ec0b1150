/* Warns of a regex that is valid, but looks like a name that was pasted from our output. */
#pragma once

#include <stdio.h>

#include "options/table.h"

/* Returns false if there is nothing to say about this value of an option or flag. Otherwise sets *warning. */
bool regex_warning(const struct option_spec *spec, const char *value, struct error *warning);

/* Prints a line for each such value among the options. */
void options_print_regex_warnings(const struct options *options, FILE *out);
