/* The pools, peers and callers of a cause as JSON, for the summary and the diff. */
#pragma once

#include "analysis/cause/cause_parts.h"
#include "output/json/json.h"

/* Writes the members that say how large a part is. */
struct part_size_writer {
    void (*put)(struct json *json, const void *context, uint64_t ticks_before, uint64_t ticks);
    const void *context;
};

/* Writes members of the cause's object, which is open. */
void json_put_parts(struct json *json, const struct cause_parts *parts, struct part_size_writer size);

/* Writes the members "where" and "frames" of an object that is open. */
void json_put_caller(struct json *json, const struct caller *caller);
