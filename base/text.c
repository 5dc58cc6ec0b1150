#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/oom.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_OUTSIDE_BMP = 0x10000,
    LAST_CHARACTER = 0x10ffff,
};

static size_t encoded_size(uint32_t code)
{
    if (code < 0x80)
        return 1;
    if (code < 0x800)
        return 2;
    return code < FIRST_OUTSIDE_BMP ? 3 : 4;
}

/* The size of the multi-byte sequence that starts with that byte. */
static size_t sequence_size(unsigned char lead)
{
    if (lead < 0xe0)
        return 2;
    return lead < 0xf0 ? 3 : 4;
}

/* Decodes one UTF-8 sequence. Accepts surrogates and the two-byte NUL, since modified UTF-8 has them. */
static struct character decode_sequence(const unsigned char *bytes, size_t length)
{
    const struct character invalid = {REPLACEMENT_CHARACTER, 1};
    if (bytes[0] < 0x80)
        return (struct character){bytes[0], 1};
    size_t size = sequence_size(bytes[0]);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > length)
        return invalid;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool java_nul = code == 0 && size == 2;
    if (!java_nul && (encoded_size(code) != size || code > LAST_CHARACTER))
        return invalid;
    return (struct character){code, size};
}

static bool is_surrogate(uint32_t code, uint32_t surrogates)
{
    return code >> SURROGATE_BITS == surrogates >> SURROGATE_BITS;
}

static struct character decode(const unsigned char *bytes, size_t length)
{
    struct character first = decode_sequence(bytes, length);
    if (is_surrogate(first.code, HIGH_SURROGATES) && first.size < length) {
        struct character second = decode_sequence(bytes + first.size, length - first.size);
        if (is_surrogate(second.code, LOW_SURROGATES)) {
            uint32_t bits = (first.code - HIGH_SURROGATES) << SURROGATE_BITS | (second.code - LOW_SURROGATES);
            return (struct character){FIRST_OUTSIDE_BMP + bits, first.size + second.size};
        }
    }
    if (first.code == 0 || is_surrogate(first.code, HIGH_SURROGATES) ||
        is_surrogate(first.code, LOW_SURROGATES))
        first.code = REPLACEMENT_CHARACTER;
    return first;
}

struct character text_first_character(const char *text)
{
    struct character first = decode_sequence((const unsigned char *)text, strnlen(text, 4));
    if (first.code == 0 || is_surrogate(first.code, HIGH_SURROGATES) ||
        is_surrogate(first.code, LOW_SURROGATES))
        first.code = REPLACEMENT_CHARACTER;
    return first;
}

static void encode(uint32_t code, char *out)
{
    static const uint32_t lead_bits[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = encoded_size(code);
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(lead_bits[size] | code);
}

/* Returns the length of the converted text, and writes the text to out unless out is NULL. */
static size_t convert(const char *bytes, size_t length, char *out)
{
    size_t written = 0;
    for (size_t at = 0; at < length;) {
        struct character character = decode((const unsigned char *)bytes + at, length - at);
        if (out)
            encode(character.code, out + written);
        written += encoded_size(character.code);
        at += character.size;
    }
    return written;
}

char *text_from_java(const char *bytes, size_t length)
{
    char *text = oom_check(malloc(convert(bytes, length, NULL) + 1));
    if (text)
        text[convert(bytes, length, text)] = '\0';
    return text;
}

bool character_is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code <= 0x9f) || code == 0x061c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static char *replace_controls(char *text, unsigned char spared)
{
    char *out = text;
    for (const char *in = text, *end = text + strlen(text); in < end;) {
        struct character character = decode_sequence((const unsigned char *)in, (size_t)(end - in));
        if (character_is_control(character.code) && (!spared || character.code != spared)) {
            *out++ = '_';
        } else {
            for (size_t i = 0; i < character.size; i++)
                *out++ = in[i];
        }
        in += character.size;
    }
    *out = '\0';
    return text;
}

char *text_printable(char *text)
{
    return replace_controls(text, '\0');
}

char *text_printable_lines(char *text)
{
    return replace_controls(text, '\n');
}
