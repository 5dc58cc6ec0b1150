#include "output/json/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "output/stream.h"

static void put(struct json *json, const char *bytes, size_t length)
{
    if (!json->failed)
        json->failed = !put_bytes(json->out, bytes, length);
}

static void start_line(struct json *json)
{
    if (!json->is_indented)
        return;
    put(json, "\n", 1);
    for (int i = 0; i < json->depth; i++)
        put(json, "  ", 2);
}

static void start_value(struct json *json, const char *text)
{
    if (json->needs_comma)
        put(json, ",", 1);
    if (json->depth > 0 && !json->is_after_key)
        start_line(json);
    put(json, text, strlen(text));
    json->needs_comma = true;
    json->is_after_key = false;
}

void json_open(struct json *json, char bracket)
{
    start_value(json, (char[]){bracket, '\0'});
    json->needs_comma = false;
    json->depth++;
}

void json_close(struct json *json, char bracket)
{
    json->depth--;
    if (json->needs_comma) /* it is not empty */
        start_line(json);
    put(json, &bracket, 1);
    json->needs_comma = true;
    if (json->depth == 0)
        start_line(json);
}

struct json *json_key(struct json *json, const char *key)
{
    json_text(json, key);
    put(json, ": ", json->is_indented ? 2 : 1);
    json->needs_comma = false;
    json->is_after_key = true;
    return json;
}

struct json *json_key_with_unit(struct json *json, const char *key, const char *unit)
{
    char joined[64];
    snprintf(joined, sizeof joined, "%s_%s", key, unit);
    return json_key(json, joined);
}

void json_null(struct json *json)
{
    start_value(json, "null");
}

void json_bool(struct json *json, bool value)
{
    start_value(json, value ? "true" : "false");
}

void json_number(struct json *json, int64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    start_value(json, digits);
}

void json_count(struct json *json, uint64_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, count);
    start_value(json, digits);
}

void json_decimal(struct json *json, double number)
{
    if (!isfinite(number)) {
        json_null(json);
        return;
    }
    char digits[48];
    snprintf(digits, sizeof digits, "%.9g", number);
    /* The JVM sets the locale, whose decimal point may be any character. */
    char *point = digits + strspn(digits, "-0123456789");
    if (*point && *point != 'e') {
        const char *fraction = point + strcspn(point, "0123456789");
        *point = '.';
        memmove(point + 1, fraction, strlen(fraction) + 1);
    }
    start_value(json, digits);
}

void json_number_if(struct json *json, bool is_known, int64_t number)
{
    if (is_known)
        json_number(json, number);
    else
        json_null(json);
}

void json_decimal_if(struct json *json, bool is_known, double number)
{
    json_decimal(json, is_known ? number : NAN);
}

/* '<' is escaped because HTML looks for "</script" and "<!--" inside a script element, whatever its type. */
static bool needs_escape(uint32_t code)
{
    return character_is_control(code) || code == REPLACEMENT_CHARACTER || code == '"' || code == '\\' ||
           code == '<';
}

void json_text(struct json *json, const char *text)
{
    if (!text) {
        json_null(json);
        return;
    }
    start_value(json, "\"");
    const char *plain = text; /* the start of what is not written yet */
    while (*text) {
        struct character character = text_first_character(text);
        if (needs_escape(character.code)) {
            char escape[16];
            put(json, plain, (size_t)(text - plain));
            put(json, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04" PRIx32, character.code));
            plain = text + character.size;
        }
        text += character.size;
    }
    put(json, plain, (size_t)(text - plain));
    put(json, "\"", 1);
}
