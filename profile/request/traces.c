#include "profile/request/traces.h"

#include <stdlib.h>
#include <string.h>

#include "base/minmax.h"

struct request request_of_part(const struct profile *profile, const struct request_part *part)
{
    struct request request = {0};
    profile_next_request(profile, LIST_OF_REQUESTS, &(size_t){part->cursor}, &request);
    return request;
}

static int compare_traces(const struct request_part *a, const struct request_part *b)
{
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return strcmp(a->trace_id ? a->trace_id : "", b->trace_id ? b->trace_id : "");
}

static int compare_parts(const void *left, const void *right)
{
    const struct request_part *a = left;
    const struct request_part *b = right;
    int order = compare_traces(a, b);
    if (order != 0)
        return order;
    if (a->first_tick != b->first_tick)
        return a->first_tick < b->first_tick ? -1 : 1;
    return (a->cursor > b->cursor) - (a->cursor < b->cursor);
}

static bool list_parts(struct joined_requests *joined, const struct profile *profile)
{
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);)
        joined->part_count++;
    joined->parts = calloc(joined->part_count + 1, sizeof *joined->parts);
    if (!joined->parts)
        return false;
    size_t cursor = 0;
    for (struct request_part *part = joined->parts; part < joined->parts + joined->part_count; part++) {
        part->cursor = cursor;
        profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);
        part->trace_id = request.texts[REQUEST_TRACE_ID];
        part->first_tick = request.first_tick;
        part->source = request.source;
    }
    qsort(joined->parts, joined->part_count, sizeof *joined->parts, compare_parts);
    return true;
}

static void add_part(struct joined_request *row, const struct request *request)
{
    uint64_t ticks = (uint64_t)(request_end_tick(request) - row->first_tick);
    row->ticks = (uint32_t)min_u64(max_u64(row->ticks, ticks), UINT32_MAX);
    row->part_count++;
    if (request->flags & REQUEST_IS_OPEN)
        row->is_open = true;
    if (request->flags & REQUEST_MAY_BE_OLDER)
        row->may_be_older = true;
}

bool joined_requests_find(struct joined_requests *joined, const struct profile *profile)
{
    *joined = (struct joined_requests){0};
    if (!list_parts(joined, profile))
        return false;
    joined->rows = calloc(joined->part_count + 1, sizeof *joined->rows);
    if (!joined->rows)
        return false;
    const char *http_span = NULL; /* of the latest row: NULL without an HTTP part, "" if that has no span */
    for (size_t i = 0; i < joined->part_count; i++) {
        const struct request_part *part = &joined->parts[i];
        struct request request = request_of_part(profile, part);
        const char *span = request.texts[REQUEST_SPAN_ID] ? request.texts[REQUEST_SPAN_ID] : "";
        bool is_http = request.boundary == BOUNDARY_HTTP;
        bool is_next_call = is_http && http_span && (!*span || strcmp(span, http_span) != 0);
        if (i == 0 || !part->trace_id || compare_traces(part, part - 1) != 0 || is_next_call) {
            joined->rows[joined->count++] =
                (struct joined_request){.first_tick = request.first_tick, .parts = part};
            http_span = NULL;
        }
        if (is_http)
            http_span = span;
        add_part(&joined->rows[joined->count - 1], &request);
    }
    return true;
}

void joined_requests_clear(struct joined_requests *joined)
{
    free(joined->rows);
    free(joined->parts);
    *joined = (struct joined_requests){0};
}
