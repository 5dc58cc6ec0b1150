/* The values that `context=mdc:KEY` asks for, as one text with a line "KEY=VALUE" for each. Keys have no "=",
 * and neither keys nor values have a newline. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_CONTEXT_KEYS = 8 };

/* Stands in samples for the values of an endpoint or a key that has too many. A kept request has its own. */
#define OTHER_VALUES "[other]"

struct context_entry {
    const char *key; /* with value, not ended by a NUL */
    size_t key_length;
    const char *value;
    size_t value_length;
};

/* Reads the entry at *text and moves past it. False at the end, or if *text is NULL. */
bool context_next(const char **text, struct context_entry *entry);

/* False if the text, which may be NULL, does not have the key. */
bool context_find(const char *text, const char *key, struct context_entry *entry);

/* Appends an entry to a text in a buffer, unless it does not fit or has a character that is not allowed. */
void context_append(char *text, size_t capacity, const char *key, const char *value);
