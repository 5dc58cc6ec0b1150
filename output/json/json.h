/* Writes JSON that can stand inside a script element, the same in every locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

/* Initialise it with only out and is_indented set. After a failed write, all further calls do nothing. */
struct json {
    gzFile out;
    bool is_indented; /* each value is on a line of its own */
    bool failed;      /* errno is set */
    bool needs_comma;
    bool is_after_key;
    int depth;
};

/* bracket is '[' or '{' to open, and ']' or '}' to close. */
void json_open(struct json *json, char bracket);
void json_close(struct json *json, char bracket);

/* Names the next value. Returns json. */
struct json *json_key(struct json *json, const char *key);
struct json *json_key_with_unit(struct json *json, const char *key, const char *unit); /* "key_unit" */

void json_null(struct json *json);
void json_bool(struct json *json, bool value);
void json_number(struct json *json, int64_t number);
void json_count(struct json *json, uint64_t count);
void json_decimal(struct json *json, double number); /* nine significant digits; null unless it is finite */

/* These write null unless is_known. */
void json_number_if(struct json *json, bool is_known, int64_t number);
void json_decimal_if(struct json *json, bool is_known, double number);

/* NULL gives null. Each byte that is not strict UTF-8 becomes U+FFFD. Control characters are escaped, so the
 * output is safe for a terminal. */
void json_text(struct json *json, const char *text);
