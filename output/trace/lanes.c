#include "output/trace/lanes.h"

#include <stdlib.h>
#include <string.h>

static int compare_threads(const struct laned_request *a, const struct laned_request *b)
{
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return strcmp(a->thread, b->thread);
}

static int compare_requests(const void *left, const void *right)
{
    const struct laned_request *a = left;
    const struct laned_request *b = right;
    int order = compare_threads(a, b);
    if (order == 0)
        order = (a->first_tick > b->first_tick) - (a->first_tick < b->first_tick);
    return order != 0 ? order : (a->cursor > b->cursor) - (a->cursor < b->cursor);
}

static void list_requests(struct laned_request *rows, size_t count, const struct profile *profile)
{
    size_t cursor = 0;
    for (struct laned_request *row = rows; row < rows + count; row++) {
        struct request request;
        row->cursor = cursor;
        profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);
        row->thread = request.texts[REQUEST_THREAD];
        if (!row->thread)
            row->thread = request_pool(profile, &request);
        row->first_tick = request.first_tick;
        row->source = request.source;
    }
    qsort(rows, count, sizeof *rows, compare_requests);
}

/* end_ticks has room for a lane for each request. */
static void fill_lanes(struct laned_request *rows, size_t count, int64_t *end_ticks,
                       const struct profile *profile)
{
    uint32_t processes = 0;
    uint32_t lanes = 0;
    uint32_t first_of_thread = 0;
    for (struct laned_request *row = rows; row < rows + count; row++) {
        if (row == rows || row->source != row[-1].source)
            processes++;
        if (row > rows && compare_threads(row, row - 1) != 0)
            first_of_thread = lanes;
        uint32_t lane = first_of_thread;
        while (lane < lanes && end_ticks[lane] > row->first_tick)
            lane++;
        row->begins_lane = lane == lanes;
        lanes += row->begins_lane;
        row->process = processes;
        row->lane = lane + 1;
        struct request request;
        profile_next_request(profile, LIST_OF_REQUESTS, &(size_t){row->cursor}, &request);
        end_ticks[lane] = request_end_tick(&request);
    }
}

struct laned_request *lanes_assign(const struct profile *profile, size_t *count)
{
    *count = 0;
    struct request request;
    for (size_t cursor = 0; profile_next_request(profile, LIST_OF_REQUESTS, &cursor, &request);)
        (*count)++;
    struct laned_request *rows = calloc(*count + 1, sizeof *rows);
    int64_t *end_ticks = calloc(*count + 1, sizeof *end_ticks);
    if (rows && end_ticks) {
        list_requests(rows, *count, profile);
        fill_lanes(rows, *count, end_ticks, profile);
    } else {
        free(rows);
        rows = NULL;
    }
    free(end_ticks);
    return rows;
}
