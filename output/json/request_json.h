/* Requests as JSON. A function that takes no key writes members of an object that is open. */
#pragma once

#include "analysis/request/request_findings.h"
#include "output/json/json.h"

/* The member `requests` of a summary. */
void json_put_requests(struct json *json, const struct profile *profile,
                       const struct request_findings *findings);

/* The counts and lengths of a pool's or an endpoint's requests. */
void json_put_latency(struct json *json, const struct profile *profile, const struct latency *latency);

/* "median", "p99_5" and so on. */
const char *json_key_of_percentile(enum percentile percentile);

/* Says whose requests these are. */
void json_put_latency_name(struct json *json, const struct latency *latency);

void json_put_tail(struct json *json, const struct profile *profile, const struct tail *tail);

/* An object, or null if wait is NULL. */
void json_single_wait(struct json *json, const struct profile *profile, const struct single_wait *wait);
