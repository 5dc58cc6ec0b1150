#include "filter/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/oom.h"
#include "filter/pasted_name.h"

/* PCRE2's match limit cannot bound time: it starts afresh at each position in the text, and one step may
 * scan the whole text. So a callout before each step watches the thread's CPU clock, which stands still while
 * the thread is preempted. A pattern's own (*LIMIT_...) can only lower a limit. */
enum {
    CPU_LIMIT_NS = NS_PER_MS,
    BYTES_PER_CHECK =
        32768,       /* the most that is scanned between two clock readings; ordinary names never reach it */
    STEP_BYTES = 64, /* a step costs as much as scanning this many */
    MATCH_LIMIT = 1000000, /* in case the clock cannot be read */
    HEAP_LIMIT_KIB = 512,
};

struct regex {
    pcre2_code *code;
};

struct time_limit {
    size_t unchecked_bytes;
    int64_t deadline_ns; /* 0 until the clock is first read */
};

static int check_time_limit(pcre2_callout_block *step, void *data)
{
    struct time_limit *time_limit = data;
    time_limit->unchecked_bytes += STEP_BYTES + step->subject_length;
    if (time_limit->unchecked_bytes < BYTES_PER_CHECK)
        return 0;
    time_limit->unchecked_bytes = 0;
    int64_t now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (time_limit->deadline_ns == 0)
        time_limit->deadline_ns = now_ns + CPU_LIMIT_NS;
    return now_ns > time_limit->deadline_ns ? PCRE2_ERROR_CALLOUT : 0;
}

/* Writes the regex that is equivalent to glob, such as "-worker$" for "*-worker". Cuts it short if it does
 * not fit. */
static void translate_glob(const char *glob, char *out, size_t size)
{
    size_t length = 0;
    if (*glob != '*')
        out[length++] = '^';
    for (glob += strspn(glob, "*"); *glob && length + 4 <= size; glob++) {
        if (glob[strspn(glob, "*")] == '\0')
            break;
        if (*glob == '*')
            out[length++] = '.';
        else if (strchr(".+^$|(){}\\", *glob))
            out[length++] = '\\';
        out[length++] = (char)(*glob == '?' ? '.' : *glob);
    }
    const char *suffix = "";
    if (length == 0)
        suffix = ".*";
    else if (!*glob)
        suffix = "$";
    snprintf(out + length, size - length, "%s", suffix);
}

static void explain_compile_error(const char *option, const char *pattern, int code, size_t offset,
                                  struct error *err)
{
    PCRE2_UCHAR reason[160] = "";
    pcre2_get_error_message(code, reason, sizeof reason);
    bool is_glob = code == PCRE2_ERROR_QUANTIFIER_INVALID && (pattern[0] == '*' || pattern[0] == '?');
    char instead[256] = "";
    struct name_hint hint = {""};
    const char *lead = "";
    if (is_glob) {
        translate_glob(pattern, instead, sizeof instead);
        lead = "; it looks like a glob, which as a regex is ";
    } else if (code != PCRE2_ERROR_HEAP_FAILED) {
        hint = name_hint_of(option, pattern, false);
        lead = *hint.text ? "; " : "";
    }
    fail(err, "%s=%.400s is not a valid regex: %s at offset %zu%s%s%s", option, pattern, (char *)reason,
         offset, lead, instead, hint.text);
}

static pcre2_code *compile(const char *option, const char *pattern, struct error *err)
{
    int code = 0;
    size_t offset = 0;
    /* \C could end a capture in the middle of a character. */
    uint32_t flags = PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT;
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, flags, &code, &offset, NULL);
    if (!compiled)
        explain_compile_error(option, pattern, code, offset, err);
    return compiled;
}

/* The pattern is first compiled as the user wrote it, so that the offset in an error is right. */
static pcre2_code *compile_with_names(const char *option, const char *pattern, struct error *err)
{
    pcre2_code *compiled = compile(option, pattern, err);
    if (!compiled || !strchr(pattern, '$'))
        return compiled;
    pcre2_code_free(compiled);
    char *escaped = escape_dollars_in_names(pattern);
    if (!escaped) {
        fail(err, "out of memory for %s=", option);
        return NULL;
    }
    compiled = compile(option, escaped, err);
    free(escaped);
    return compiled;
}

struct regex *regex_new(const char *option, const char *pattern, struct error *err)
{
    struct regex *regex = malloc(sizeof *regex);
    if (!regex) {
        fail(err, "out of memory for %s=", option);
        return NULL;
    }
    regex->code = compile_with_names(option, pattern, err);
    if (!regex->code) {
        regex_free(regex);
        return NULL;
    }
    return regex;
}

void regex_free(struct regex *regex)
{
    if (regex)
        pcre2_code_free(regex->code);
    free(regex);
}

bool regex_check(const char *option, const char *pattern, struct error *err)
{
    struct regex *regex = regex_new(option, pattern, err);
    bool compiles = regex != NULL;
    regex_free(regex);
    return compiles;
}

bool regex_has_capture(const struct regex *regex)
{
    uint32_t count = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count > 0;
}

static struct regex_capture first_capture(pcre2_match_data *match, int groups, const char *text)
{
    const size_t *bounds = pcre2_get_ovector_pointer(match);
    if (groups == 1 || bounds[2] == PCRE2_UNSET || bounds[3] < bounds[2])
        return (struct regex_capture){text, 0};
    return (struct regex_capture){text + bounds[2], bounds[3] - bounds[2]};
}

enum regex_result regex_search(const struct regex *regex, const char *text, struct regex_capture *first)
{
    pcre2_match_data *match = pcre2_match_data_create(2, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    struct time_limit time_limit = {0};
    int groups = PCRE2_ERROR_NOMEMORY; /* 0 is a match with more groups than we asked for */
    if (match && limits) {
        pcre2_set_callout(limits, check_time_limit, &time_limit);
        pcre2_set_match_limit(limits, MATCH_LIMIT);
        pcre2_set_heap_limit(limits, HEAP_LIMIT_KIB);
        groups = pcre2_match(regex->code, (PCRE2_SPTR)text, strlen(text), 0, 0, match, limits);
    }
    if (groups == PCRE2_ERROR_NOMEMORY)
        oom_note();
    if (groups >= 0 && first)
        *first = first_capture(match, groups, text);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
    if (groups >= 0)
        return REGEX_MATCH;
    return groups == PCRE2_ERROR_NOMATCH ? REGEX_NO_MATCH : REGEX_GAVE_UP;
}
