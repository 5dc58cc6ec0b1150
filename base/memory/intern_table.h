/* An interning hash table: each distinct key gets a small id. The rows have a fixed size and lie in a flat
 * array, and a row's id is its index. Rows are found by open addressing and are never removed. A row begins
 * with its key, which is made of uint32_t. Not thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_ID UINT32_MAX

/* A memory limit that several arrays share. An array grows only if *used_bytes stays within ceiling_bytes,
 * even while realloc copies a small block. A large block is remapped, and so never exists twice. If an
 * allocation fails within a budget, oom_note is called, since the caller cannot tell that from a spent
 * budget. */
struct mem_budget {
    size_t *used_bytes; /* NULL: nothing is counted, and there is no ceiling */
    size_t ceiling_bytes;
};

#define NO_BUDGET ((struct mem_budget){0})

/* The size of an array that grows within a mem_budget. */
struct growable_array {
    size_t capacity;
    size_t item_bytes;
    size_t reserve_bytes; /* counted for each item on top of item_bytes, but not allocated */
};

/* Reallocates the array's block to hold at least `needed` items, charges the budget, and updates
 * array->capacity. NULL, with the block unchanged, if the budget is spent or memory is short. */
void *mem_budget_grow(struct mem_budget budget, void *block, struct growable_array *array, size_t needed);

struct intern_table {
    void *rows;
    uint32_t *slots; /* each holds a row's id plus 1, or 0 if it is free */
    uint32_t count;
    uint32_t capacity;
    uint32_t slot_count;
    uint32_t used_slots;
    uint32_t row_bytes;
    uint32_t reserve_bytes; /* as in struct growable_array */
    uint32_t key_words;
    /* For a call tree, where each key begins with the id of its parent row. Most rows then directly follow
     * their parent, and are found there without a slot and without a cache miss. */
    bool is_tree;
};

#define EMPTY_TABLE(row_type, words) \
    ((struct intern_table){.row_bytes = sizeof(row_type), .key_words = (words)})

/* Frees the memory and leaves the table empty. */
void table_clear(struct intern_table *table);

size_t table_allocated_bytes(const struct intern_table *table);

/* False if memory is short, and then *copy is empty. */
bool table_copy(struct intern_table *copy, const struct intern_table *table);

/* The id of the row that has row's key, or NO_ID. */
uint32_t table_find(const struct intern_table *table, const void *row);

/* The first row that table_find would try, or NO_ID. Reads no row. */
uint32_t table_guess(const struct intern_table *table, const void *row);

/* As table_find, but adds a copy of row if its key is new. NO_ID if the budget is spent or memory is short.
 */
uint32_t table_intern(struct intern_table *table, const void *row, struct mem_budget budget);

/* Empties the table but keeps its memory and the rows' bytes. The caller can then copy each row, change its
 * key and intern it again, in the order of the ids. That needs no new memory. */
void table_forget(struct intern_table *table);

/* Keeps the first count rows, which must be at least 1, and frees the other rows and the slots. The table can
 * then only be read with table_row, or cleared. */
void table_truncate(struct intern_table *table, uint32_t count);

/* Valid until a row is added. */
static inline void *table_row(const struct intern_table *table, uint32_t id)
{
    return (char *)table->rows + (size_t)id * table->row_bytes;
}
