#include "output/html/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "output/stream.h"

static void put(struct json *json, const char *bytes, size_t length)
{
    if (!json->failed)
        json->failed = !put_bytes(json->out, bytes, length);
}

static void start_value(struct json *json, const char *text)
{
    if (json->needs_comma)
        put(json, ",", 1);
    put(json, text, strlen(text));
    json->needs_comma = true;
}

void json_open(struct json *json, char bracket)
{
    start_value(json, (char[]){bracket, '\0'});
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
    put(json, &bracket, 1);
    json->needs_comma = true;
}

struct json *json_key(struct json *json, const char *key)
{
    json_text(json, key);
    put(json, ":", 1);
    json->needs_comma = false;
    return json;
}

void json_number(struct json *json, int64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    start_value(json, digits);
}

void json_bool(struct json *json, bool value)
{
    start_value(json, value ? "true" : "false");
}

/* '<' is escaped because HTML looks for "</script" and "<!--" inside a script element, whatever its type. */
static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == '"' || byte == '\\' || byte == '<';
}

void json_text(struct json *json, const char *text)
{
    start_value(json, text ? "\"" : "null");
    if (!text)
        return;
    while (*text) {
        size_t plain = 0;
        while (!needs_escape((unsigned char)text[plain]))
            plain++;
        put(json, text, plain);
        text += plain;
        if (*text) {
            char escape[8];
            put(json, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)*text++));
        }
    }
    put(json, "\"", 1);
}
