/* The list of subcommands. */
#pragma once

#include "cli/args/command.h"

extern const struct command *const commands[]; /* in the order of --help; ended by NULL */
