/* `wallprof diff`: shows what grew and shrank between two profiles. */
#pragma once

#include "cli/args/arguments.h"

extern const struct command diff_command;
