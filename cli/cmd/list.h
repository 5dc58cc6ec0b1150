/* `wallprof list`: prints the JVMs that the user can attach to. */
#pragma once

#include "cli/args/arguments.h"

int run_list(struct arguments *arguments);
