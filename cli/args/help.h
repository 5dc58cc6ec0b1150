/* The text of --help. The manual page and the bash completion take their options from this text. */
#pragma once

#include <stdio.h>

#include "cli/args/command.h"

/* commands is ended by NULL. */
void help_print_overview(const struct command *const *commands, FILE *out);
void help_print_command(const struct command *command, FILE *out);
