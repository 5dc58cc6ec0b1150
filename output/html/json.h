/* Writes JSON that can stand inside a script element, the same in every locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

/* Initialise it with only out set. After a failed write, all further calls do nothing. */
struct json {
    gzFile out;
    bool failed; /* errno is set */
    bool needs_comma;
};

/* bracket is '[' or '{' to open, and ']' or '}' to close. */
void json_open(struct json *json, char bracket);
void json_close(struct json *json, char bracket);

/* Names the next value. Returns json. */
struct json *json_key(struct json *json, const char *key);

void json_number(struct json *json, int64_t number);
void json_bool(struct json *json, bool value);
void json_text(struct json *json, const char *text); /* UTF-8; NULL gives null */
