/* `wallprof start`, `status`, `dump` and `stop`: each sends one request to the agent and shows the answer. */
#pragma once

#include "cli/args/arguments.h"

int run_request(struct arguments *arguments);
