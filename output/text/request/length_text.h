/* The words for the figures of requests, in the summary and the diff. */
#pragma once

#include "analysis/request/latencies.h"
#include "output/text/number_text.h"

/* "400 ms", "1.00 s" or "12.3 s". */
struct number_text time_text(const struct profile *profile, double ticks);

/* The same after the sign of its bound, as in "<10 ms", "<=40 ms" and ">=1.20 s"; "-" if it is not known. */
struct number_text length_text(const struct profile *profile, struct length length);

/* "950", "~950" for an estimate, or ">=950" for a lower bound, and then the unit. */
struct number_text rate_text(const struct profile *profile, const struct latency *latency, const char *unit);

/* "2%", "0.6%" or "0.02%". */
struct number_text small_percent_text(double part, double whole);

/* "HTTP requests", "executor tasks" and so on. */
const char *boundary_text(enum request_boundary boundary);

/* The row's endpoint, or words that say that it has none. */
const char *endpoint_text(const struct latency *latency);
