#include "base/memory/intern_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/minmax.h"
#include "base/oom.h"

enum {
    FIRST_CAPACITY = 16,
    SLOTS_PER_ROW = 2,           /* at most half full, so probes are short and always end */
    MAX_CAPACITY = INT32_MAX,    /* ids, offsets and slot numbers fit 32 bits */
    MAX_COPIED_BYTES = 32 << 10, /* see allocator_realloc */
};

/* The most items that could be added to the array. */
static size_t items_that_fit(struct mem_budget budget, const struct growable_array *array)
{
    size_t most = MAX_CAPACITY - array->capacity;
    if (!budget.used_bytes)
        return most;
    size_t bytes = array->capacity * array->item_bytes;
    size_t taken_bytes = *budget.used_bytes + (bytes <= MAX_COPIED_BYTES ? bytes : 0);
    size_t free_bytes = budget.ceiling_bytes - min_u64(taken_bytes, budget.ceiling_bytes);
    return min_u64(most, free_bytes / (array->item_bytes + array->reserve_bytes));
}

/* Grows the array by `wanted` items. Near the ceiling it grows by fewer, but at least by `least`, to leave
 * some of the budget to the other arrays. */
static void *grow_by(struct mem_budget budget, void *block, struct growable_array *array, size_t least,
                     size_t wanted)
{
    size_t fit = items_that_fit(budget, array);
    if (fit < least)
        return NULL;
    size_t more = max_u64(least, min_u64(wanted, fit / 4));
    void *enlarged = realloc(block, (array->capacity + more) * array->item_bytes);
    if (!enlarged) {
        if (budget.used_bytes)
            oom_note();
        return NULL;
    }
    if (budget.used_bytes)
        *budget.used_bytes += more * (array->item_bytes + array->reserve_bytes);
    array->capacity += more;
    return enlarged;
}

void *mem_budget_grow(struct mem_budget budget, void *block, struct growable_array *array, size_t needed)
{
    size_t wanted = array->capacity / 16;
    if (array->capacity * array->item_bytes <= MAX_COPIED_BYTES)
        wanted = max_u64(array->capacity / 2, FIRST_CAPACITY);
    return grow_by(budget, block, array, needed - array->capacity, wanted);
}

static bool same_key(const struct intern_table *table, const uint32_t *a, const uint32_t *b)
{
    for (uint32_t i = 0; i < table->key_words; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

static uint64_t first_slot(const struct intern_table *table, const uint32_t *key)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < table->key_words; i++)
        hash = hash_word(hash, key[i]);
    return (hash >> 32) * table->slot_count >> 32;
}

/* The slot that has key, or the free one where it belongs. */
static uint32_t *probe(const struct intern_table *table, const uint32_t *key)
{
    uint32_t *slots = table->slots;
    uint64_t at = first_slot(table, key);
    while (slots[at] != 0 && !same_key(table, table_row(table, slots[at] - 1), key))
        at = at + 1 < table->slot_count ? at + 1 : 0;
    return &slots[at];
}

static bool needs_slot(const struct intern_table *table, const void *row, uint32_t id)
{
    return !table->is_tree || *(const uint32_t *)row + 1 != id;
}

static void insert_slot(struct intern_table *table, uint32_t id)
{
    if (!needs_slot(table, table_row(table, id), id))
        return;
    *probe(table, table_row(table, id)) = id + 1;
    table->used_slots++;
}

static void free_all_slots(struct intern_table *table)
{
    if (table->slots)
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->used_slots = 0;
}

static bool grow_rows(struct intern_table *table, struct mem_budget budget)
{
    struct growable_array array = {
        .capacity = table->capacity, .item_bytes = table->row_bytes, .reserve_bytes = table->reserve_bytes};
    void *rows = mem_budget_grow(budget, table->rows, &array, (size_t)table->count + 1);
    if (!rows)
        return false;
    table->rows = rows;
    table->capacity = (uint32_t)array.capacity;
    return true;
}

/* Every row is hashed again, so the slots grow in larger steps than the rows. */
static bool grow_slots(struct intern_table *table, struct mem_budget budget)
{
    struct growable_array array = {.capacity = table->slot_count, .item_bytes = sizeof *table->slots};
    uint32_t *slots = grow_by(budget, table->slots, &array, array.capacity / 8 + SLOTS_PER_ROW,
                              max_u64(array.capacity, (size_t)SLOTS_PER_ROW * FIRST_CAPACITY));
    if (!slots)
        return false;
    table->slots = slots;
    table->slot_count = (uint32_t)array.capacity;
    free_all_slots(table);
    for (uint32_t id = 0; id < table->count; id++)
        insert_slot(table, id);
    return true;
}

static struct intern_table empty_like(const struct intern_table *table)
{
    return (struct intern_table){.row_bytes = table->row_bytes,
                                 .reserve_bytes = table->reserve_bytes,
                                 .key_words = table->key_words,
                                 .is_tree = table->is_tree};
}

void table_clear(struct intern_table *table)
{
    free(table->rows);
    free(table->slots);
    *table = empty_like(table);
}

size_t table_allocated_bytes(const struct intern_table *table)
{
    return (size_t)table->capacity * table->row_bytes + table->slot_count * sizeof *table->slots;
}

bool table_copy(struct intern_table *copy, const struct intern_table *table)
{
    if (table->capacity == 0 || table->slot_count == 0) {
        *copy = empty_like(table);
        return true;
    }
    *copy = *table;
    copy->rows = malloc((size_t)table->capacity * table->row_bytes);
    copy->slots = malloc(table->slot_count * sizeof *table->slots);
    if (!copy->rows || !copy->slots) {
        table_clear(copy);
        return false;
    }
    memcpy(copy->rows, table->rows, (size_t)table->count * table->row_bytes);
    memcpy(copy->slots, table->slots, table->slot_count * sizeof *table->slots);
    return true;
}

void table_forget(struct intern_table *table)
{
    free_all_slots(table);
    table->count = 0;
}

void table_truncate(struct intern_table *table, uint32_t count)
{
    free(table->slots);
    table->slots = NULL;
    table->slot_count = table->used_slots = 0;
    table->count = count;
    void *rows = realloc(table->rows, (size_t)count * table->row_bytes);
    if (!rows)
        return;
    table->rows = rows;
    table->capacity = count;
}

uint32_t table_find(const struct intern_table *table, const void *row)
{
    uint32_t next = *(const uint32_t *)row + 1;
    if (table->is_tree && next == table->count)
        return NO_ID; /* the last row has no children */
    if (table->is_tree && next < table->count && same_key(table, table_row(table, next), row))
        return next;
    uint32_t slot = table->slots ? *probe(table, row) : 0;
    return slot > 0 ? slot - 1 : NO_ID;
}

uint32_t table_guess(const struct intern_table *table, const void *row)
{
    return table->slots ? table->slots[first_slot(table, row)] - 1 : NO_ID;
}

uint32_t table_intern(struct intern_table *table, const void *row, struct mem_budget budget)
{
    uint32_t id = table_find(table, row);
    if (id != NO_ID)
        return id;
    bool lacks_slot = ((size_t)table->used_slots + 1) * SLOTS_PER_ROW > table->slot_count;
    bool needs_more_slots = lacks_slot && (!table->slots || needs_slot(table, row, table->count));
    if (needs_more_slots && !grow_slots(table, budget))
        return NO_ID;
    if (table->count == table->capacity && !grow_rows(table, budget))
        return NO_ID;
    id = table->count++;
    memcpy(table_row(table, id), row, table->row_bytes);
    insert_slot(table, id);
    return id;
}
