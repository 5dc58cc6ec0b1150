/* Rows of one size in a flat array, found by key through open addressing. A row's id is its place in the
 * array; rows are never removed. A row begins with its key, which is made of uint32_t. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_ID UINT32_MAX

/* Memory that several arrays share. An array grows only if *used_bytes stays within ceiling_bytes, also while
 * a small block is being copied. A large block is remapped, and so never exists twice. If an
 * allocation fails within a budget, oom_note is called, since the caller cannot tell that from a full budget.
 */
struct mem_budget {
    size_t *used_bytes; /* NULL: nothing is counted, and there is no ceiling */
    size_t ceiling_bytes;
};

#define NO_BUDGET ((struct mem_budget){0})

/* An array that grows within a room. */
struct room_array {
    size_t capacity;
    size_t item_bytes;
    size_t reserve_bytes; /* counted for each item on top of item_bytes, but not allocated */
};

/* Enlarges the array's block to hold needed items or more, counts that, and updates array->capacity. NULL,
 * with the block unchanged, if there is no room or no memory. */
void *room_enlarge(struct mem_budget room, void *block, struct room_array *array, size_t needed);

struct intern_table {
    void *rows;
    uint32_t *slots; /* each holds a row's id plus 1, or 0 if it is free */
    uint32_t count;
    uint32_t capacity;
    uint32_t slot_count;
    uint32_t used_slots;
    uint32_t row_bytes;
    uint32_t reserve_bytes; /* as in struct room_array */
    uint32_t key_words;
    /* Each key begins with the id of an earlier row. Most then come straight after that one, where they are
     * found with no slot, and so with no miss in the cache. */
    bool is_tree;
};

#define EMPTY_TABLE(row_type, words) \
    ((struct intern_table){.row_bytes = sizeof(row_type), .key_words = (words)})

void table_clear(struct intern_table *table);

size_t table_allocated_bytes(const struct intern_table *table);

/* False if memory is short, and then *copy is empty. */
bool table_copy(struct intern_table *copy, const struct intern_table *table);

/* The id of the row that has row's key, or NO_ID. */
uint32_t table_find(const struct intern_table *table, const void *row);

/* The first row that table_find would try, or NO_ID. Reads no row. */
uint32_t table_guess(const struct intern_table *table, const void *row);

/* As table_find, but adds a copy of row if its key is new. NO_ID if there is no room or no memory. */
uint32_t table_intern(struct intern_table *table, const void *row, struct mem_budget room);

/* Empties it but for its memory, and leaves the rows in place. They may be changed and interned again in the
 * order of their ids, each from a copy, which needs no room. */
void table_forget(struct intern_table *table);

/* Valid until a row is added. */
static inline void *table_row(const struct intern_table *table, uint32_t id)
{
    return (char *)table->rows + (size_t)id * table->row_bytes;
}
