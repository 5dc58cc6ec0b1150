/* Carries out requests, one at a time, and has the recordings written when the JVM exits. */
#pragma once

#include <stdio.h>

#include "agent/control/request.h"
#include "options/options.h"

/* Call on a thread of the JVM, once Java code can run. A start that succeeds takes over options. Lines for
 * the user go to answer, after a failure too. */
bool control_request(struct options *options, FILE *answer, struct error *err);

/* The same for a request from the command, which it answers. */
bool control_call(struct call *call);

/* A start whose threads do not exist yet. Reports to the command if the call has a channel. */
void control_start_at_launch(struct call *call);

/* Writes the recordings, and refuses all later requests. Does not wait for long. */
void control_exit(void);
