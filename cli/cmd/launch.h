/* `wallprof record -- java ...`: launches a JVM with the agent and records it. The command forwards signals
 * to the JVM, and exits with its exit code. */
#pragma once

#include "cli/args/arguments.h"

int run_launch(struct arguments *arguments);
