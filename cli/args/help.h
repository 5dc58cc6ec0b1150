/* The text of --help. The manual page and the bash completion take their options from it. */
#pragma once

#include <stdio.h>

#include "cli/args/command.h"

void help_print_overview(FILE *out);
void help_print_command(const struct command *command, FILE *out);
