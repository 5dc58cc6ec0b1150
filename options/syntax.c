#include "options/syntax.h"

#include <stdio.h>
#include <string.h>

#include "base/minmax.h"
#include "base/text.h"

enum { COMPARED_LETTERS = 24 }; /* more than the longest name of an option or a command */

size_t plain_value_length(const char *text)
{
    size_t length = 0;
    while (text[length] && text[length] != ',')
        length += text[length] == '\\' && text[length + 1] == ',' ? 2 : 1;
    return length;
}

static const char *after_character(const char *at)
{
    return at + (at[0] == '\\' && at[1] ? 2 : 1);
}

/* Returns the position after the character class that starts at open, or NULL if the class never closes.
 * Inside a class other brackets have no meaning. Neither has a ']' that comes first or that ends a [:name:].
 */
static const char *after_class(const char *open)
{
    const char *at = open + 1;
    at += *at == '^';
    at += *at == ']';
    while (*at && *at != ']') {
        size_t name = strncmp(at, "[:", 2) == 0 ? strspn(at + 2, "^abcdefghijklmnopqrstuvwxyz") : 0;
        if (name > 0 && strncmp(at + 2 + name, ":]", 2) == 0)
            at += name + 4;
        else
            at = after_character(at);
    }
    return *at ? at + 1 : NULL;
}

/* Returns the position after one character, class or \Q...\E. */
static const char *after_atom(const char *at)
{
    const char *end = NULL;
    if (*at == '[')
        end = after_class(at);
    else if (strncmp(at, "\\Q", 2) == 0)
        end = strstr(at, "\\E");
    return end ? end : after_character(at);
}

/* Returns the position after the ( ) or { } that starts at open, or NULL if it never closes. */
static const char *after_group(const char *open)
{
    const char close = *open == '(' ? ')' : '}';
    size_t depth = 0;
    for (const char *at = open; *at; at = after_atom(at)) {
        if (*at == *open)
            depth++;
        else if (*at == close && --depth == 0)
            return at + 1;
    }
    return NULL;
}

size_t regex_value_length(const char *text)
{
    const char *at = text;
    while (*at && *at != ',') {
        const char *end = *at == '(' || *at == '{' ? after_group(at) : NULL;
        at = end ? end : after_atom(at);
    }
    return (size_t)(at - text);
}

void unescape_commas(char *value, bool is_regex)
{
    char *out = value;
    for (const char *in = value; *in;) {
        if (in[0] == '\\' && in[1] == ',')
            in++;
        else if (is_regex && in[0] == '\\' && in[1] == '\\')
            *out++ = *in++;
        *out++ = *in++;
    }
    *out = '\0';
}

/* (amount * factor + more), or UINT64_MAX if that is too large. */
static uint64_t scale_and_add(uint64_t amount, uint64_t factor, uint64_t more)
{
    return amount > (UINT64_MAX - more) / factor ? UINT64_MAX : amount * factor + more;
}

bool parse_amount(const char *text, const struct unit *units, uint64_t *amount)
{
    size_t whole_digits = strspn(text, DIGITS);
    const char *point = text + whole_digits;
    size_t fraction_digits = *point == '.' ? strspn(point + 1, DIGITS) : 0;
    const char *suffix = fraction_digits > 0 ? point + 1 + fraction_digits : point;
    while (units->suffix && strcmp(units->suffix, suffix) != 0)
        units++;
    if (whole_digits + fraction_digits == 0 || !units->suffix)
        return false;

    uint64_t whole = 0;
    for (size_t i = 0; i < whole_digits; i++)
        whole = scale_and_add(whole, 10, (uint64_t)(text[i] - '0'));
    uint64_t fraction = 0;
    for (size_t i = fraction_digits; i > 0; i--)
        fraction = (fraction + (uint64_t)(point[i] - '0') * units->factor) / 10;
    *amount = scale_and_add(whole, units->factor, fraction);
    return true;
}

static bool same_letter(char a, char b)
{
    return (a | ' ') == (b | ' '); /* ASCII's capitals differ in this bit */
}

/* The number of letters that must be added, dropped, changed or swapped with a neighbour to turn a into b. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, COMPARED_LETTERS);
    size_t b_length = strnlen(b, COMPARED_LETTERS);
    size_t edits[COMPARED_LETTERS + 1][COMPARED_LETTERS + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = min_u64(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = min_u64(best, edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = min_u64(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[a_length][b_length];
}

/* One edit for every three letters, and two at most: with more, any word is near some other. A short word
 * with another first letter is another word, as "top" and "stop" are. */
static size_t edits_allowed(const char *a, const char *b)
{
    size_t length = max_u64(strlen(a), strlen(b));
    if (length < 6 && !same_letter(*a, *b))
        return 0;
    return min_u64(length / 3, 2);
}

/* NULL if no word is near. */
static const char *nearest_word(const char *word, const char *const *words, size_t count)
{
    const char *nearest = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        /* An abbreviation counts as one edit. */
        bool abbreviated = strlen(word) >= 3 && starts_with(words[i], word);
        size_t edits = abbreviated ? 1 : edit_distance(word, words[i]);
        if (edits < fewest && edits <= edits_allowed(word, words[i])) {
            fewest = edits;
            nearest = words[i];
        }
    }
    return nearest;
}

struct suggestion suggest_word(const char *word, const char *const *words, size_t count, const char *prefix)
{
    struct suggestion suggestion = {""};
    const char *nearest = nearest_word(word, words, count);
    const char *quote = *prefix ? "" : "'";
    if (nearest)
        snprintf(suggestion.text, sizeof suggestion.text, "; the nearest is %s%s%s%s", quote, prefix, nearest,
                 quote);
    return suggestion;
}
