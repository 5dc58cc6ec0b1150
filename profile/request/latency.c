#include "profile/request/latency.h"

#include "profile/model.h"
#include "profile/request/context.h"

struct latency_row latency_row_of(const struct request *request, const char *pool)
{
    struct latency_row row = {
        .pool = pool,
        .endpoint = request->texts[REQUEST_ENDPOINT],
        .boundary = request->boundary,
        .count = request->weight,
        .ticks = (double)request->weight * request->ticks,
        .max_ticks = request->ticks,
        .unseen = (double)request->weight * request->unseen,
    };
    if (request->flags & REQUEST_IS_OPEN)
        row.flags |= LATENCY_IS_OPEN;
    if (request->flags & REQUEST_IS_OPEN && request->flags & REQUEST_BEGAN_LATE)
        row.flags |= LATENCY_BEGAN_LATE;
    if (request->flags & REQUEST_COUNTS_UNSEEN)
        row.flags |= LATENCY_COUNTS_UNSEEN;
    if (request->weight > 1)
        row.flags |= LATENCY_IS_ESTIMATE;
    return row;
}

/* The length with all but its five highest bits cleared. */
static uint32_t length_class(uint32_t ticks)
{
    int shift = ticks < 32 ? 0 : 27 - __builtin_clz(ticks);
    return ticks >> shift << shift;
}

static bool add_if_fits(struct profile *profile, const struct latency_row *row, struct mem_budget budget)
{
    struct latency_store *store = &profile->latency;
    struct stored_latency key = {
        .pool = label_text_intern(&store->texts, row->pool, budget),
        .endpoint = label_text_intern(&store->texts, row->endpoint, budget),
        .boundary = row->boundary,
        .flags = row->flags,
        .length_class = length_class(row->max_ticks),
    };
    if (key.pool == NO_ID || key.endpoint == NO_ID)
        return false;
    uint32_t id = table_intern(&store->rows, &key, budget);
    if (id == NO_ID)
        return false;
    struct stored_latency *stored = table_row(&store->rows, id);
    stored->count += row->count;
    stored->ticks += row->ticks;
    stored->unseen += row->unseen;
    stored->max_ticks = (uint32_t)max_u64(stored->max_ticks, row->max_ticks);
    return true;
}

void profile_add_latency(struct profile *profile, const struct latency_row *row)
{
    if (add_if_fits(profile, row, budget_for_stacks(profile)))
        return;
    struct latency_row fewer = *row;
    fewer.endpoint = row->endpoint ? OTHER_VALUES : NULL;
    if (add_if_fits(profile, &fewer, budget_for_labels(profile, LABELS_DETAILED)))
        return;
    fewer.pool = OVERFLOW_NAME;
    fewer.endpoint = NULL;
    add_if_fits(profile, &fewer, budget_for_labels(profile, LABELS_POOL));
}

static struct latency_row read_row(const struct profile *profile, const struct stored_latency *stored)
{
    const struct string_table *texts = &profile->latency.texts;
    struct sample sample = {.labels.pool = strings_text(texts, stored->pool - 1)};
    sample_apply_homes(profile, &sample);
    return (struct latency_row){
        .pool = home_of(&sample),
        .endpoint = stored->endpoint ? strings_text(texts, stored->endpoint - 1) : NULL,
        .boundary = stored->boundary,
        .flags = stored->flags,
        .count = stored->count,
        .ticks = stored->ticks,
        .max_ticks = stored->max_ticks,
        .unseen = stored->unseen,
    };
}

/* The cursor runs through the stored rows, and then through the kept requests. */
bool profile_next_latency(const struct profile *profile, size_t *cursor, struct latency_row *row)
{
    bool is_window = profile->window.first_bucket > 0;
    size_t rows = is_window ? 0 : profile->latency.rows.count;
    if (*cursor < rows) {
        *row = read_row(profile, table_row(&profile->latency.rows, (uint32_t)(*cursor)++));
        return true;
    }
    size_t position = *cursor - rows;
    for (struct request request; profile_next_request(profile, LIST_OF_REQUESTS, &position, &request);) {
        if (is_window || request.flags & REQUEST_IS_OPEN) {
            *row = latency_row_of(&request, request_pool(profile, &request));
            *cursor = rows + position;
            return true;
        }
    }
    return false;
}
