/* Users' text: thread, class and method names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LETTERS_AND_DIGITS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Unlike strchr, false for the NUL that ends a text. */
static inline bool char_is_one_of(char c, const char *characters)
{
    return c != '\0' && strchr(characters, c);
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Accepts NULL, which equals only NULL. */
static inline bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* The part after the last '/'. */
static inline const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Where suffix begins in text, or NULL if text does not end with suffix. */
static inline const char *find_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    const char *tail = length >= strlen(suffix) ? text + length - strlen(suffix) : NULL;
    return tail && strcmp(tail, suffix) == 0 ? tail : NULL;
}

enum { REPLACEMENT_CHARACTER = 0xfffd };

struct character {
    uint32_t code;
    size_t size; /* bytes of input that it took */
};

/* text must not be empty. A byte that does not begin strict UTF-8 gives REPLACEMENT_CHARACTER. */
struct character text_first_character(const char *text);

/* Controls, and the characters that break a line or reorder the text around them (Unicode's Bidi_Control). */
bool character_is_control(uint32_t code);

/* Turns the JVM's modified UTF-8 into strict UTF-8, in a new string that the caller frees. A surrogate
 * pair becomes its character; NUL, a lone surrogate and each invalid byte become U+FFFD. NULL if memory is
 * short. */
char *text_from_java(const char *bytes, size_t length);

/* Replaces, in tail, each control character of a UTF-8 string with '_': C0, DEL, C1, the line and paragraph
 * separators, and those that change the direction of text, such as U+202E. Returns text. */
char *text_printable(char *text);

/* As text_printable, but newlines stay. */
char *text_printable_lines(char *text);

/* The length of the longest start of a UTF-8 text that has whole characters, and at most max_bytes. */
static inline size_t text_length_within(const char *text, size_t max_bytes)
{
    size_t length = strnlen(text, max_bytes);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}
