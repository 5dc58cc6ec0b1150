#include "filter/call_patterns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/idle_limits.h"
#include "filter/regex.h"

struct part {
    char *text;
    struct regex *regex;
    uint32_t line; /* 0 for any */
};

struct pattern {
    size_t count;
    struct part parts[MAX_IDLE_RULE_FRAMES];
};

struct call_patterns {
    size_t count;
    struct pattern patterns[];
};

/* The length of the first part. A '>' within a regex, as in "<init>", "(?>" or "[>]", does not end it. */
static size_t part_length(const char *text)
{
    int open = 0;
    bool in_angle = false;
    size_t i = 0;
    for (; text[i]; i++) {
        char next = text[i + 1];
        if (text[i] == '\\' && next)
            i++;
        else if (text[i] == '(' || text[i] == '[')
            open++;
        else if (text[i] == ')' || text[i] == ']')
            open--;
        else if (text[i] == '>' && open == 0 && !in_angle && next && next != '$')
            break;
        else if (text[i] == '<' || text[i] == '>')
            in_angle = text[i] == '<';
    }
    return i;
}

/* Takes ":45" off the end of the text. */
static uint32_t take_line(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || colon == text || !isdigit((unsigned char)colon[1]))
        return 0;
    char *end;
    unsigned long line = strtoul(colon + 1, &end, 10);
    if (*end || line > UINT32_MAX)
        return 0;
    *colon = '\0';
    return (uint32_t)line;
}

static bool parse_pattern(struct pattern *pattern, const char *option, const char *whole, struct error *err)
{
    for (const char *text = whole;; text += 1 + strspn(text + 1, " ")) {
        if (pattern->count == MAX_IDLE_RULE_FRAMES)
            return fail(err, "%s='%.200s' has more than %d calls", option, whole, MAX_IDLE_RULE_FRAMES);
        size_t length = part_length(text);
        size_t kept = length;
        while (text[length] && kept > 0 && text[kept - 1] == ' ')
            kept--;
        if (kept == 0 && *whole)
            return fail(err, "%s='%.200s' needs a method on each side of '>'", option, whole);
        struct part *part = &pattern->parts[pattern->count++];
        part->text = strndup(text, kept);
        if (!part->text)
            return fail(err, "out of memory for %s=", option);
        part->line = take_line(part->text);
        part->regex = regex_new(option, part->text, err);
        if (!part->regex)
            return false;
        text += length;
        if (!*text)
            return true;
    }
}

struct call_patterns *call_patterns_new(const char *option, char *const *patterns, size_t count,
                                        struct error *err)
{
    struct call_patterns *result = calloc(1, sizeof *result + count * sizeof *result->patterns);
    if (!result) {
        fail(err, "out of memory for %s=", option);
        return NULL;
    }
    result->count = count;
    for (size_t i = 0; i < count; i++) {
        if (!parse_pattern(&result->patterns[i], option, patterns[i], err)) {
            call_patterns_free(result);
            return NULL;
        }
    }
    return result;
}

void call_patterns_free(struct call_patterns *patterns)
{
    for (size_t i = 0; patterns && i < patterns->count; i++) {
        for (size_t j = 0; j < patterns->patterns[i].count; j++) {
            free(patterns->patterns[i].parts[j].text);
            regex_free(patterns->patterns[i].parts[j].regex);
        }
    }
    free(patterns);
}

/* As plain text, a name that is pasted from a summary matches although it has a '$'. */
static bool names(const struct part *part, const char *function)
{
    return strstr(function, part->text) || regex_search(part->regex, function, NULL) == REGEX_MATCH;
}

bool call_patterns_may_end_in(void *patterns, const char *function)
{
    const struct call_patterns *self = patterns;
    for (const struct pattern *pattern = self->patterns; pattern < self->patterns + self->count; pattern++)
        if (names(&pattern->parts[pattern->count - 1], function))
            return true;
    return false;
}

static bool ends_in(const struct pattern *pattern, const char *const *functions, const uint32_t *lines)
{
    for (size_t i = 0; i < pattern->count; i++) {
        const struct part *part = &pattern->parts[pattern->count - 1 - i];
        if ((part->line && part->line != lines[i]) || !names(part, functions[i]))
            return false;
    }
    return true;
}

uint64_t call_patterns_match(void *patterns, const char *const *functions, const uint32_t *lines,
                             size_t count)
{
    const struct call_patterns *self = patterns;
    uint64_t matched = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->patterns[i].count <= count && ends_in(&self->patterns[i], functions, lines))
            matched |= (uint64_t)1 << i;
    return matched;
}
