/* The syntax of an option string: where a value ends, numbers with units, and suggestions for a mistyped
 * word. This file knows no particular option, and does not depend on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the value that text begins with: up to the first comma that is not written "\,". */
size_t plain_value_length(const char *text);

/* Like plain_value_length, but commas inside (), [] and {} belong to the value, and a backslash escapes any
 * character. A bracket that is never closed protects no comma, so the options after a broken regex are still
 * found. */
size_t regex_value_length(const char *text);

/* Turns each "\," of a value that has been cut out into ",", in place. */
void unescape_commas(char *value, bool is_regex);

struct unit {
    const char *suffix; /* "" for a bare number; NULL ends a list */
    uint64_t factor;
};

/* Reads digits, an optional fraction and one of the units, rounding down. A number that is too large for
 * *amount gives UINT64_MAX. False if text has another shape. */
bool parse_amount(const char *text, const struct unit *units, uint64_t *amount);

struct suggestion {
    char text[64];
};

/* "; the nearest is 'filter'" if word looks like a misspelling or an abbreviation of one of words, and
 * otherwise "". A prefix such as "--" is put before the suggested word, in place of the quotes. */
struct suggestion suggest_word(const char *word, const char *const *words, size_t count, const char *prefix);
