/* Describes the requests that the sampler of fixture.h reports. */
#pragma once

#include "agent/request/report.h"

/* For the fixture's sink. */
void request_log_add(void *context, const struct request_report *report);

/* Those that have ended and then the open ones, each with its boundary, first tick, length and steps, as in
 * "http 1+3 /a: m1*2 m2*1; http 4+5 open: m1*5". */
const char *fixture_requests(enum request_list list);

/* The ticks of the steps in this function, in the latest result of fixture_requests. */
uint64_t request_log_ticks_in(const char *function);
