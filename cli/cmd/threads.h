/* `wallprof threads`: prints a JVM's pools, and how many threads of each pool a filter matches. */
#pragma once

#include "cli/args/arguments.h"

int run_threads(struct arguments *arguments);
