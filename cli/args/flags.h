/* Splits a command line into flags and operands, with getopt_long. */
#pragma once

#include "cli/args/command.h"

struct flag {
    const struct option_spec *spec; /* NULL for an operand */
    const char *value;              /* NULL if the flag was given without one */
};

/* Reads words[1] and the following words into flags, which must have count elements. Stops after --help, or
 * at
 * "--". Sets *used to the number of flags, and *rest to the words after "--", or to NULL if there is no "--".
 */
bool flags_read(const struct command *command, int count, char **words, struct flag *flags, size_t *used,
                char ***rest, struct error *err);

/* Sets err to say that the flag needs a value. Always returns false. */
bool fail_needs_value(const struct option_spec *spec, struct error *err);
