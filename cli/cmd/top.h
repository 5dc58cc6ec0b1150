/* `wallprof top`: shows the summary of a JVM's latest seconds again and again. */
#pragma once

#include "cli/args/command.h"

extern const struct command top_command;
