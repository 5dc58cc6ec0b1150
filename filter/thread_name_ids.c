#include "filter/thread_name_ids.h"

#include <stddef.h>
#include <string.h>

#define NAME_HEX_DIGITS NAME_DIGITS "abcdefABCDEF"

enum { MAX_IPV6_LENGTH = 39 };

/* A run of letters and digits. */
struct word {
    size_t length;
    size_t numbers; /* runs of digits */
    bool is_hex;
    bool has_letter;
    bool has_letter_after_digit;
};

static struct word word_at(const char *text)
{
    struct word word = {.is_hex = true};
    for (; is_name_alnum(text[word.length]); word.length++) {
        char c = text[word.length];
        bool follows_digit = word.length > 0 && is_name_digit(text[word.length - 1]);
        word.numbers += is_name_digit(c) && !follows_digit;
        word.is_hex &= strchr(NAME_HEX_DIGITS, c) != NULL;
        word.has_letter |= is_name_letter(c);
        word.has_letter_after_digit |= is_name_letter(c) && follows_digit;
    }
    return word;
}

/* Each of the next four functions gives the length of the id that text begins with, or 0. */

static size_t uuid_length(const char *text)
{
    static const size_t group_lengths[] = {8, 4, 4, 4, 12};
    const char *at = text;
    for (size_t i = 0; i < sizeof group_lengths / sizeof *group_lengths; i++) {
        if (i > 0) {
            if (*at != '-' && *at != '_')
                return 0;
            at++;
        }
        size_t length = 0;
        while (length < group_lengths[i] && at[length] && strchr(NAME_HEX_DIGITS, at[length]))
            length++;
        if (length < group_lengths[i] && !memchr(at, '*', length))
            return 0;
        at += length;
    }
    /* One '*' shortens a UUID by 11 at most. A shorter match is a row of numbers, as in "*-*-*-*-*". */
    return at - text >= 36 - 11 ? (size_t)(at - text) : 0;
}

static size_t ipv4_length(const char *text)
{
    const char *at = text;
    for (int i = 0; i < 4; i++) {
        if (i > 0) {
            if (*at != '.')
                return 0;
            at++;
        }
        size_t digits = strspn(at, NAME_DIGITS);
        if (digits == 0 || digits > 3)
            return 0;
        at += digits;
    }
    return (size_t)(at - text);
}

/* Java spells out all eight groups, as in "0:0:0:0:0:0:0:1". Netty and URLs shorten them, as in "fe80::1". */
static size_t ipv6_length(const char *text)
{
    size_t length = 0, colons = 0;
    for (; length < MAX_IPV6_LENGTH && text[length] && strchr(NAME_HEX_DIGITS ":", text[length]); length++) {
        if (text[length] == ':' && colons == 7)
            break; /* a port follows */
        colons += text[length] == ':';
    }
    if (length == 0 || text[length - 1] == ':' || is_name_alnum(text[length]))
        return 0;
    bool is_shortened = memmem(text, length, "::", 2) && text[0] != '*';
    return colons == 7 || is_shortened ? length : 0;
}

/* A hash, as in "Acceptor@7d950a72" and "trace=4df3adabd", or a random token such as a ULID. The lengths are
 * chosen to leave words such as "ec2", "b2b" and "log4j2" alone. */
static size_t hash_length(const char *text, char before)
{
    struct word word = word_at(text);
    if (word.length > 8 && uuid_length(text + word.length - 8) > 0)
        return 0; /* a word and the start of a UUID */
    if (text[0] == '0' && text[1] == 'x' && word.length > 2 && word_at(text + 2).is_hex)
        return word.length;
    if (!word.is_hex)
        return word.length >= 12 && word.numbers >= 3 ? word.length : 0;
    if (before == '@' && (word.length >= 6 || (word.has_letter && word.numbers > 0)))
        return word.length;
    if (!word.has_letter || word.numbers == 0)
        return 0;
    if (word.length >= 8 || before == '=')
        return word.length;
    return word.length >= 6 && word.has_letter_after_digit ? word.length : 0;
}

static size_t id_length(const char *text, char before)
{
    size_t length = uuid_length(text);
    if (length > 0 || is_name_alnum(before))
        return length; /* only a UUID can be told from the word before it */
    length = ipv4_length(text);
    if (length == 0)
        length = ipv6_length(text);
    if (length == 0)
        length = hash_length(text, before);
    return length;
}

/* The length of a number that is too long to be a port or a pool's number, as in Jetty's "qtp1450495309", or
 * else 0. A hash code may be negative, as in "DFSClient_-1846302217", and then its sign is included. */
static size_t long_number_length(const char *text, char before)
{
    size_t sign = text[0] == '-' && !is_name_alnum(before) && before && strchr("-_=@( ", before) ? 1 : 0;
    size_t digits = strspn(text + sign, NAME_DIGITS);
    return digits >= 6 ? sign + digits : 0;
}

bool thread_name_remove_ids(char *name)
{
    bool ends_in_id = false;
    char *out = name;
    char before = '\0';
    for (const char *at = name; *at;) {
        size_t length = id_length(at, before);
        if (length > 0) {
            ends_in_id = true;
        } else {
            length = long_number_length(at, before);
            bool is_port = before == ':' && out - name >= 2 && out[-2] == '*';
            if (is_name_digit(*at) && !is_name_digit(before) && !is_port)
                ends_in_id = false;
        }
        if (length > 0) {
            at += length;
            before = '*';
        } else {
            before = *at++;
        }
        *out++ = before;
    }
    *out = '\0';
    return ends_in_id;
}
