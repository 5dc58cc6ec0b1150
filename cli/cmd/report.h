/* `wallprof report`: merges and filters profiles, and writes the result in any format. */
#pragma once

#include "cli/args/arguments.h"

extern const struct command report_command;
