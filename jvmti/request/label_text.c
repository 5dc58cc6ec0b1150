#include "jvmti/request/label_text.h"

#include "base/text.h"

/* Appends at *length. False if the character does not fit. */
static bool put_character(char *text, size_t size, size_t *length, uint32_t code)
{
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    bool is_plain = code >= ' ' && code <= '~';
    if (!is_plain && character_is_control(code))
        code = '_';
    size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    if (*length + more + 1 >= size)
        return false;
    text[(*length)++] = (char)(first_bits[more] | code >> 6 * more);
    while (more-- > 0)
        text[(*length)++] = (char)(0x80 | (code >> 6 * more & 0x3f));
    return true;
}

bool append_text(char *text, size_t size, const char *utf8)
{
    size_t length = strlen(text);
    for (const char *at = utf8; *at;) {
        struct character character = text_first_character(at);
        if (!put_character(text, size, &length, character.code))
            break;
        at += character.size;
    }
    text[length] = '\0';
    return *utf8 != '\0';
}

static bool is_surrogate(uint32_t unit, uint32_t first)
{
    return unit >= first && unit < first + 0x400;
}

void append_units(char *text, size_t size, const uint16_t *units, size_t count)
{
    enum { HIGH = 0xd800, LOW = 0xdc00 };
    size_t length = strlen(text);
    for (size_t i = 0; i < count; i++) {
        uint32_t code = units[i];
        if (is_surrogate(code, HIGH) && i + 1 < count && is_surrogate(units[i + 1], LOW))
            code = 0x10000 + ((code - HIGH) << 10) + (units[++i] - (uint32_t)LOW);
        else if (is_surrogate(code, HIGH) || is_surrogate(code, LOW))
            code = REPLACEMENT_CHARACTER;
        if (!put_character(text, size, &length, code))
            break;
    }
    text[length] = '\0';
}
