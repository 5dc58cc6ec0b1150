/* Users' text: thread, class and method names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Where ending begins in text, or NULL if text does not end in it. */
static inline const char *find_suffix(const char *text, const char *ending)
{
    size_t length = strlen(text);
    const char *place = length >= strlen(ending) ? text + length - strlen(ending) : NULL;
    return place && strcmp(place, ending) == 0 ? place : NULL;
}

/* Turns the JVM's modified UTF-8 into strict UTF-8, in a new string that the caller frees. A surrogate
 * pair becomes its character; NUL, a lone surrogate and each invalid byte become U+FFFD. NULL if memory is
 * short. */
char *text_from_java(const char *bytes, size_t length);

/* Replaces, in place, each control character of a UTF-8 string with '_': C0, DEL, C1, the line and paragraph
 * separators, and those that change the direction of text, such as U+202E. Returns text. */
char *text_printable(char *text);

/* As text_printable, but newlines stay. */
char *text_printable_lines(char *text);
