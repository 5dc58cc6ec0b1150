/* `wallprof record`: records a running JVM, or hands over to launch.c for a JVM that is to be launched. */
#pragma once

#include "cli/args/arguments.h"

int run_record(struct arguments *arguments);
