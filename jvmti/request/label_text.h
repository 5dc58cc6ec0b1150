/* Builds the text of a label: strict UTF-8, with '_' for each control character. Each function appends to the
 * text in a buffer of `size` bytes, as many whole characters as fit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns whether there was anything to append. */
bool append_text(char *text, size_t size, const char *utf8);

/* Appends UTF-16. */
void append_units(char *text, size_t size, const uint16_t *units, size_t count);
