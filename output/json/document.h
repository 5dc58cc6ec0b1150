/* What the summary and the diff share as JSON. A function that takes no key writes members of an object that
 * is open. */
#pragma once

#include "analysis/site/call_site.h"
#include "output/json/json.h"

/* Raise the version if a member is removed or changes its meaning, but not for a new one. */
enum { JSON_SCHEMA_VERSION = 1, JSON_USUAL_CAUSES = 100 };

/* Opens the outermost object. */
struct json document_begin(gzFile out, const char *kind);

/* False, with errno set, if any write failed. */
bool document_end(struct json *json);

/* null if whole is 0. */
void json_percent(struct json *json, uint64_t part, uint64_t whole);

/* The average number of threads that ticks stand for; null if the profile has no duration. */
void json_threads(struct json *json, const struct profile *profile, uint64_t ticks);

/* The time of day of a tick, in ms since 1970; null if it is not known. */
void json_unix_ms(struct json *json, const struct profile *profile, uint64_t tick);

/* When and how the profile was recorded. */
void json_put_recording(struct json *json, const struct profile *profile);

/* The profile's notes, as elements of an array that is open. */
void json_put_notes(struct json *json, const struct profile *profile);

/* An object with the whole names; null if there is no stack. last_line is as for call_site_text. */
void json_call_site(struct json *json, const struct profile *profile, const struct call_site *site,
                    uint32_t last_line);
