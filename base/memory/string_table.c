#include "base/memory/string_table.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct string_row {
    uint32_t hash;
    uint32_t collision_index; /* the number of earlier strings with this hash; makes the key unique */
    uint32_t offset;
    uint32_t length;
};

struct string_table strings_empty(void)
{
    return (struct string_table){.index = EMPTY_TABLE(struct string_row, 2)};
}

void strings_clear(struct string_table *strings)
{
    table_clear(&strings->index);
    free(strings->text);
    *strings = strings_empty();
}

bool strings_copy(struct string_table *copy, const struct string_table *strings)
{
    *copy = strings_empty();
    copy->text_reserve_bytes = strings->text_reserve_bytes;
    if (strings->text_capacity > 0) {
        copy->text = malloc(strings->text_capacity);
        if (!copy->text)
            return false;
        memcpy(copy->text, strings->text, strings->text_bytes);
        copy->text_bytes = strings->text_bytes;
        copy->text_capacity = strings->text_capacity;
    }
    return table_copy(&copy->index, &strings->index);
}

const char *strings_text(const struct string_table *strings, uint32_t id)
{
    const struct string_row *row = table_row(&strings->index, id);
    return strings->text + row->offset;
}

size_t strings_length(const struct string_table *strings, uint32_t id)
{
    const struct string_row *row = table_row(&strings->index, id);
    return row->length;
}

static bool reserve_text(struct string_table *strings, size_t needed_bytes, struct mem_budget budget)
{
    if (needed_bytes <= strings->text_capacity)
        return true;
    struct growable_array array = {
        .capacity = strings->text_capacity, .item_bytes = 1, .reserve_bytes = strings->text_reserve_bytes};
    char *text = mem_budget_grow(budget, strings->text, &array, needed_bytes);
    if (!text)
        return false;
    strings->text = text;
    strings->text_capacity = array.capacity;
    return true;
}

/* The id of text. If there is none, returns NO_ID and leaves in *row the key under which to add it. */
static uint32_t find(const struct string_table *strings, const char *text, size_t length,
                     struct string_row *row)
{
    *row = (struct string_row){.hash = (uint32_t)XXH3_64bits(text, length)};
    for (uint32_t id; (id = table_find(&strings->index, row)) != NO_ID; row->collision_index++)
        if (strings_length(strings, id) == length && memcmp(strings_text(strings, id), text, length) == 0)
            return id;
    return NO_ID;
}

uint32_t strings_find(const struct string_table *strings, const char *text)
{
    struct string_row row;
    return find(strings, text, strlen(text), &row);
}

void strings_prefetch(const struct string_table *strings, char *const *texts, size_t count)
{
    uint32_t found[STRINGS_BATCH]; /* hashes, then ids */
    for (size_t i = 0; i < count; i++)
        found[i] = (uint32_t)XXH3_64bits(texts[i], strlen(texts[i]));
    for (size_t i = 0; i < count; i++)
        found[i] = table_guess(&strings->index, &(struct string_row){.hash = found[i]});
    for (size_t i = 0; i < count; i++)
        if (found[i] != NO_ID) {
            const char *text = strings_text(strings, found[i]);
            __builtin_prefetch(text);
            __builtin_prefetch(text + strings_length(strings, found[i]));
        }
}

uint32_t strings_intern(struct string_table *strings, const char *text, struct mem_budget budget)
{
    size_t length = strlen(text);
    struct string_row row;
    uint32_t id = find(strings, text, length, &row);
    if (id != NO_ID)
        return id;
    if (!reserve_text(strings, strings->text_bytes + length + 1, budget))
        return NO_ID;
    row.offset = (uint32_t)strings->text_bytes;
    row.length = (uint32_t)length;
    id = table_intern(&strings->index, &row, budget);
    if (id != NO_ID) {
        memcpy(strings->text + row.offset, text, length + 1);
        strings->text_bytes += length + 1;
    }
    return id;
}
