/* Interns strings: each is stored once, and gets an id that counts from 0 in the order of arrival. Not
 * thread-safe. */
#pragma once

#include "base/memory/intern_table.h"

struct string_table {
    struct intern_table index;
    char *text; /* the strings, each with its NUL */
    size_t text_bytes;
    size_t text_capacity;
    size_t text_reserve_bytes; /* for each byte of text, as in struct growable_array */
};

struct string_table strings_empty(void);
void strings_clear(struct string_table *strings);

/* False if memory is short. Either way, *copy must be cleared. */
bool strings_copy(struct string_table *copy, const struct string_table *strings);

/* The id of text, which is added if it is new. NO_ID if the budget is spent or memory is short. */
uint32_t strings_intern(struct string_table *strings, const char *text, struct mem_budget budget);

/* The id of text, or NO_ID if it is not in the table. */
uint32_t strings_find(const struct string_table *strings, const char *text);

enum { STRINGS_BATCH = 32 };

/* Loads into the CPU's cache what the lookups of up to STRINGS_BATCH texts will read, so that their cache
 * misses overlap. */
void strings_prefetch(const struct string_table *strings, char *const *texts, size_t count);

/* Valid until the next strings_intern. */
const char *strings_text(const struct string_table *strings, uint32_t id);
size_t strings_length(const struct string_table *strings, uint32_t id);
