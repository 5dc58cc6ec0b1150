/* Reads the flags of a command line. */
#pragma once

#include "cli/args/command.h"

/* The flags that are the command's own, not the agent's. */
enum own_option { OWN_TIMEOUT, OWN_TMPDIR, OWN_FORCE, OWN_HELP, OWN_COUNT };

enum { MAX_COMMAND_FLAGS = 64 }; /* in the tables of one command */

extern const struct option_spec own_options[OWN_COUNT];

struct flag {
    const struct option_spec
        *spec;         /* in option_table, own_options or the command's tables; NULL for an operand */
    const char *value; /* NULL if a switch has none */
};

/* Fills flags, which has room for count, from words[1] on, up to "--". Sets *used to how many there are, and
 * *rest to what follows "--", or to NULL if there is no "--". */
bool flags_read(const struct command *command, int count, char **words, struct flag *flags, size_t *used,
                char ***rest, struct error *err);
