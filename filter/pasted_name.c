#include "filter/pasted_name.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

#define WORD_CHARACTERS LETTERS_AND_DIGITS "_"

/* Whether a name goes on after the $, as in "A$B", "A$$Lambda" and Scala's "Utils$.run". */
static bool is_dollar_in_name(const char *dollar)
{
    const char *next = dollar + strspn(dollar, "$");
    if (*next == '.')
        next += 1 + strspn(next + 1, "$");
    return char_is_one_of(*next, WORD_CHARACTERS);
}

/* The length of what begins at text and must be copied as it is: an escape, a \Q...\E or one byte. */
static size_t atom_length(const char *text)
{
    if (starts_with(text, "\\Q")) {
        const char *end = strstr(text, "\\E");
        return end ? (size_t)(end - text) : strlen(text);
    }
    return text[0] == '\\' && text[1] ? 2 : 1;
}

char *escape_dollars_in_names(const char *pattern)
{
    char *copy = malloc(2 * strlen(pattern) + 1);
    if (!copy)
        return NULL;
    char *out = copy;
    for (const char *in = pattern; *in; in += atom_length(in)) {
        if (*in == '$' && is_dollar_in_name(in))
            *out++ = '\\';
        out = mempcpy(out, in, atom_length(in));
    }
    *out = '\0';
    return copy;
}

static bool has_regex_syntax(const char *pattern)
{
    static const char *const marks[] = {"\\", "|",  "^",  ".*", ".+", "(?",  "]*",  "]+",  "]?",  "]{",
                                        ")*", ")+", ")?", "){", "[:", "0-9", "1-9", "a-z", "A-Z", "a-f]"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (strstr(pattern, marks[i]))
            return true;
    return find_suffix(pattern, "$") != NULL;
}

/* "[12]" and "[2-5]" are likely classes. "[1]", "[main]" and "[T#*]" are not. */
static bool is_bracketed_name(const char *open)
{
    size_t length = strcspn(open + 1, "]");
    bool is_digits = strspn(open + 1, DIGITS) == length;
    if (length == 1)
        return char_is_one_of(open[1], WORD_CHARACTERS);
    return (length > 3 && !is_digits) || strcspn(open + 1, "*#") < length;
}

/* Whether text is the line, or the lines, in "Orders.load:45" or "Stock.reserve:55-56". */
static bool is_line_number(const char *text)
{
    return text[0] == ':' && char_is_one_of(text[1], DIGITS) &&
           !char_is_one_of(text[1 + strspn(text + 1, DIGITS "-")], WORD_CHARACTERS);
}

static bool has_name_syntax(const char *pattern, bool names_frames)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '(' || (*at == '*' && at[1]) || (*at == '[' && is_bracketed_name(at)))
            return true;
        if (names_frames && is_line_number(at))
            return true;
    }
    return false;
}

/* A cause's row has its pool in brackets, which are not part of the name. */
static bool is_in_brackets(const char *name)
{
    if (*name != '[')
        return false;
    int depth = 0;
    for (; *name; name++) {
        depth += (*name == '[') - (*name == ']');
        if (depth == 0)
            break;
    }
    return strcmp(name, "]") == 0;
}

/* A star in a pool's name stands for any text. False if the regex does not fit into size bytes. */
static bool translate(const char *name, bool names_frames, char *out, size_t size)
{
    const char *end = name + strlen(name);
    if (is_in_brackets(name)) {
        name++;
        end--;
    }
    while (end > name && end[-1] == '*')
        end--;
    size_t length = 0;
    while (name < end && length + 3 <= size) {
        if (names_frames && is_line_number(name)) {
            name += 1 + strspn(name + 1, DIGITS "-");
            continue;
        }
        if (*name == '*')
            out[length++] = '.';
        else if (char_is_one_of(*name, "[](){}+?$"))
            out[length++] = '\\';
        out[length++] = *name++;
    }
    out[length] = '\0';
    return name >= end && length > 0;
}

struct name_hint name_hint_of(const char *option, const char *pattern, bool compiles)
{
    struct name_hint hint = {""};
    bool names_frames = strcmp(option, "filter") != 0 && strcmp(option, "skip") != 0;
    if (strcmp(option, "group") == 0 || has_regex_syntax(pattern)) /* a group needs its parentheses */
        return hint;
    if (compiles && !has_name_syntax(pattern, names_frames))
        return hint;
    char regex[sizeof hint.text - 64];
    if (translate(pattern, names_frames, regex, sizeof regex))
        snprintf(hint.text, sizeof hint.text, "to match that name, write '%s'", regex);
    return hint;
}
