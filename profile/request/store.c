#include "profile/request/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/minmax.h"
#include "base/text.h"

/* It is followed by its steps, and then by each of its texts with a NUL. An absent text is empty. */
struct record {
    int64_t first_tick;
    uint32_t ticks;
    uint32_t unseen;
    float weight;
    uint32_t source;
    uint32_t bytes; /* up to the next record */
    uint16_t step_count;
    uint8_t boundary;
    uint8_t flags;
    struct request_step steps[];
};

struct source_row {
    uint32_t source;
    int64_t latest_tick;
};

struct request_store request_store_empty(void)
{
    return (struct request_store){.array.item_bytes = 1, .sources = EMPTY_TABLE(struct source_row, 1)};
}

void request_store_clear(struct request_store *store)
{
    free(store->records);
    table_clear(&store->sources);
    *store = request_store_empty();
}

bool request_store_copy(struct request_store *copy, const struct request_store *store)
{
    *copy = *store;
    copy->records = store->used_bytes ? malloc(store->used_bytes) : NULL;
    copy->array.capacity = store->used_bytes;
    if (copy->records)
        memcpy(copy->records, store->records, store->used_bytes);
    return table_copy(&copy->sources, &store->sources) && (copy->records || store->used_bytes == 0);
}

size_t request_store_allocated_bytes(const struct request_store *store)
{
    return store->array.capacity + table_allocated_bytes(&store->sources);
}

static struct record *record_at(const struct request_store *store, size_t offset)
{
    return (struct record *)(void *)(store->records + offset);
}

static bool is_outdated(const struct request_store *store, const struct record *record)
{
    if (!(record->flags & REQUEST_IS_OPEN))
        return false;
    uint32_t id = table_find(&store->sources, &(struct source_row){.source = record->source});
    if (id == NO_ID)
        return false;
    const struct source_row *row = table_row(&store->sources, id);
    return row->latest_tick > record->first_tick + record->ticks;
}

static void note_latest_tick(struct request_store *store, const struct request *request,
                             struct mem_budget budget)
{
    int64_t tick = request_end_tick(request) + (request->flags & REQUEST_ENDED_AT_START ? 1 : 0);
    uint32_t id = table_intern(&store->sources, &(struct source_row){request->source, tick}, budget);
    if (id == NO_ID)
        return;
    struct source_row *row = table_row(&store->sources, id);
    if (tick > row->latest_tick)
        row->latest_tick = tick;
}

/* Sets the record's fixed part, but not `bytes`. */
static void fill_head(struct record *head, const struct request *request)
{
    *head = (struct record){
        .first_tick = request->first_tick,
        .ticks = request->ticks,
        .unseen = request->unseen,
        .weight = request->weight,
        .source = request->source,
        .step_count = (uint16_t)request->step_count,
        .boundary = (uint8_t)request->boundary,
        .flags = (uint8_t)request->flags,
    };
}

static enum request_group group_of(const struct record *record)
{
    if (!(record->flags & REQUEST_IS_OPEN))
        return GROUP_ENDED;
    return record->first_tick > 0 ? GROUP_OPEN : GROUP_OPEN_THROUGHOUT;
}

/* The chance that a request stays, given the draws that its weight shows it to have passed. */
static double chance_to_stay(const struct request_store *store, const struct record *record)
{
    const struct keep_limits *limits = &store->limits[group_of(record)];
    double represented_ticks = (double)record->ticks * record->weight;
    if (record->ticks > limits->slow_ticks || represented_ticks >= limits->sure_ticks)
        return 1;
    return represented_ticks / limits->sure_ticks;
}

/* Draws whether the request stays, and raises its weight if so. Each draw makes up for the luck of the
 * earlier ones in the balance, so their weights add up almost exactly. That is Chromy's sequential sampling,
 * in which each request still has its own chance, if it is in the balance only once. */
static bool draw(struct request_store *store, struct draw_balance *balance, struct record *record)
{
    double chance = chance_to_stay(store, record);
    if (chance >= 1)
        return true;
    float *surplus = &balance->surplus[group_of(record)][31 - __builtin_clz(record->ticks | 1)];
    double random = (double)random_at((uint64_t)record->first_tick, store->draws++) / (double)UINT64_MAX;
    bool stays =
        *surplus > 0 ? random * (1 - *surplus) < chance - *surplus : random * (1 + *surplus) < chance;
    *surplus = (float)(*surplus + (stays ? 1 - chance : -chance));
    if (stays)
        record->weight = (float)(record->weight / chance);
    return stays;
}

bool request_store_offer(struct request_store *store, struct request *request, struct mem_budget budget)
{
    note_latest_tick(store, request, budget);
    struct record head;
    fill_head(&head, request);
    bool stays = draw(store, &store->offers, &head);
    request->weight = head.weight;
    return stays;
}

struct group_bytes {
    size_t all;
    size_t slow;
    double expected_to_stay;
};

static struct group_bytes bytes_of_group(const struct request_store *store, enum request_group group)
{
    struct group_bytes bytes = {0};
    for (size_t at = 0; at < store->used_bytes; at += record_at(store, at)->bytes) {
        const struct record *record = record_at(store, at);
        if (group_of(record) != group)
            continue;
        bytes.all += record->bytes;
        if (record->ticks > store->limits[group].slow_ticks)
            bytes.slow += record->bytes;
        bytes.expected_to_stay += record->bytes * chance_to_stay(store, record);
    }
    return bytes;
}

/* Raises the limits of the largest group so that about a quarter of its bytes will be dropped. Its slowest
 * keep a third. */
static void raise_limits(struct request_store *store)
{
    enum request_group largest = GROUP_ENDED;
    size_t all_bytes = 0;
    for (enum request_group group = 0; group < REQUEST_GROUPS; group++) {
        size_t bytes = bytes_of_group(store, group).all;
        if (bytes > all_bytes) {
            largest = group;
            all_bytes = bytes;
        }
    }
    struct keep_limits *limits = &store->limits[largest];
    while (bytes_of_group(store, largest).slow > all_bytes / 3)
        limits->slow_ticks = (uint32_t)min_u64(limits->slow_ticks * UINT64_C(9) / 8 + 1, UINT32_MAX);
    while (bytes_of_group(store, largest).expected_to_stay > 0.75 * (double)all_bytes)
        limits->sure_ticks = limits->sure_ticks * 1.125 + 0.25;
}

/* Drops the outdated requests, and those that fail their draw. */
static void drop_requests(struct request_store *store)
{
    struct draw_balance balance = {0};
    size_t kept_bytes = 0;
    for (size_t at = 0; at < store->used_bytes;) {
        struct record *record = record_at(store, at);
        size_t bytes = record->bytes;
        if (!is_outdated(store, record) && draw(store, &balance, record)) {
            memmove(store->records + kept_bytes, record, bytes);
            kept_bytes += bytes;
        }
        at += bytes;
    }
    store->used_bytes = kept_bytes;
}

/* The outdated requests go first, so that they do not raise the limits. */
static void make_room(struct request_store *store)
{
    size_t old_bytes = store->used_bytes;
    drop_requests(store);
    if (store->used_bytes < old_bytes - old_bytes / 8)
        return;
    raise_limits(store);
    drop_requests(store);
}

static bool grow_by(struct request_store *store, size_t bytes, size_t max_bytes, struct mem_budget budget)
{
    size_t needed_bytes = store->used_bytes + bytes;
    if (needed_bytes > max_bytes)
        return false;
    if (needed_bytes <= store->array.capacity)
        return true;
    char *records = mem_budget_grow(budget, store->records, &store->array, needed_bytes);
    if (records)
        store->records = records;
    return records != NULL;
}

static size_t kept_length(const char *text)
{
    return text ? text_length_within(text, MAX_REQUEST_TEXT_BYTES) : 0;
}

static size_t record_bytes(const struct request *request)
{
    size_t bytes = sizeof(struct record) + request->step_count * sizeof *request->steps;
    for (int i = 0; i < REQUEST_TEXTS; i++)
        bytes += kept_length(request->texts[i]) + 1;
    return (bytes + _Alignof(struct record) - 1) / _Alignof(struct record) * _Alignof(struct record);
}

void request_store_add(struct request_store *store, const struct request *request, size_t max_bytes,
                       struct mem_budget budget)
{
    size_t bytes = record_bytes(request);
    struct record head;
    fill_head(&head, request);
    while (!grow_by(store, bytes, max_bytes, budget)) {
        if (bytes > min_u64(store->array.capacity, max_bytes))
            return;
        make_room(store);
        if (!draw(store, &(struct draw_balance){0}, &head))
            return;
    }
    struct record *record = record_at(store, store->used_bytes);
    store->used_bytes += bytes;
    *record = head;
    record->bytes = (uint32_t)bytes;
    memcpy(record->steps, request->steps, request->step_count * sizeof *request->steps);
    char *text = (char *)&record->steps[record->step_count];
    for (int i = 0; i < REQUEST_TEXTS; i++) {
        size_t length = kept_length(request->texts[i]);
        if (length > 0)
            memcpy(text, request->texts[i], length);
        text[length] = '\0';
        text += length + 1;
    }
}

bool request_store_next(const struct request_store *store, size_t *cursor, struct request *request)
{
    const struct record *record;
    do {
        if (*cursor >= store->used_bytes)
            return false;
        record = record_at(store, *cursor);
        *cursor += record->bytes;
    } while (is_outdated(store, record));
    *request = (struct request){
        .first_tick = record->first_tick,
        .ticks = record->ticks,
        .unseen = record->unseen,
        .weight = record->weight,
        .source = record->source,
        .boundary = record->boundary,
        .flags = record->flags,
        .step_count = record->step_count,
        .steps = record->steps,
    };
    const char *text = (const char *)&record->steps[record->step_count];
    for (int i = 0; i < REQUEST_TEXTS; i++, text += strlen(text) + 1)
        request->texts[i] = *text ? text : NULL;
    return true;
}

void request_store_visit_stacks(struct request_store *store, void (*visit)(void *context, uint32_t *stack),
                                void *context)
{
    for (size_t at = 0; at < store->used_bytes; at += record_at(store, at)->bytes)
        for (uint32_t i = 0; i < record_at(store, at)->step_count; i++)
            visit(context, &record_at(store, at)->steps[i].stack);
}
