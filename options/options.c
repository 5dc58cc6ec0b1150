#include "options/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "filter/call_patterns.h"
#include "filter/name_filter.h"
#include "filter/pool_namer.h"
#include "filter/regex.h"
#include "options/always_on.h"
#include "options/syntax.h"
#include "options/table.h"
#include "options/values.h"

#define JCMD_HINT " (jcmd cuts its argument at the first '=' unless it has inner quotes: '\"a=1,b=2\"')"

struct option_parser {
    struct options *options;
    bool given[MAX_OPTIONS]; /* by row of option_table */
    bool is_list;            /* the options come from the command */
};

static bool was_given(const struct option_parser *parser, const struct option_spec *spec)
{
    return parser->given[spec - option_table];
}

/* The number of values that options holds for a row: none for an action, and one unless it is a list. */
static size_t value_count(const struct options *options, const struct option_spec *spec)
{
    if (!spec->repeats)
        return spec->parse ? 1 : 0;
    return *(const size_t *)((const char *)options + spec->member.count_offset);
}

static void *value_at(const struct options *options, const struct option_spec *spec, size_t index)
{
    return (char *)options + spec->member.offset + index * spec->member.size;
}

static bool append_value(struct options *options, const struct option_spec *spec, const char *value,
                         struct error *err)
{
    size_t *count = (size_t *)((char *)options + spec->member.count_offset);
    size_t capacity = spec->member.capacity;
    if (*count == capacity && spec->kind == VALUE_REGEX)
        return fail(err, "%s is given more than %zu times; join regexes with |", spec->name, capacity);
    if (*count == capacity)
        return fail(err, "%s is given too often; use at most %zu %ss", spec->name, capacity, spec->name);
    if (!spec->parse(spec->name, value, value_at(options, spec, *count), err))
        return false;
    (*count)++;
    return true;
}

static bool set_value(struct options *options, const struct option_spec *spec, const char *value,
                      struct error *err)
{
    if (!spec->parse)
        return fail(err, "%s takes no value; separate options with commas", spec->name);
    if (spec->repeats)
        return append_value(options, spec, value, err);
    return spec->parse(spec->name, value, value_at(options, spec, 0), err);
}

static bool set_action(struct option_parser *parser, const struct option_spec *spec, struct error *err)
{
    const struct option_spec *earlier = &option_table[parser->options->action];
    if (was_given(parser, earlier))
        return fail(err, "%s and %s are both actions; give one in each request", earlier->name, spec->name);
    parser->options->action = (enum action)(spec - option_table);
    return true;
}

/* value is NULL if there was no '='. is_last says that the option string ends here, as it does after jcmd has
 * cut it. */
static bool take_option(struct option_parser *parser, const struct option_spec *spec, const char *value,
                        bool is_last, struct error *err)
{
    if (spec->placeholder && (!value || !*value))
        return fail(err, "%s needs a value, as in %s=%s%s", spec->name, spec->name, spec->placeholder,
                    is_last ? JCMD_HINT : "");
    if (was_given(parser, spec) && !spec->repeats)
        return fail(err, "%s is given twice; give it once%s", spec->name,
                    spec->kind == VALUE_REGEX ? ", and join regexes with |" : "");
    bool ok;
    if (spec->kind == VALUE_NONE && !value)
        ok = set_action(parser, spec, err);
    else
        ok = set_value(parser->options, spec, value ? value : "on", err);
    parser->given[spec - option_table] = true;
    return ok;
}

/* Parses the item at *rest. Moves *rest to the next item, or to NULL after the last, even if this one is
 * wrong. */
static bool parse_item(struct option_parser *parser, char **rest, struct error *err)
{
    char *name = *rest;
    char *end = name + strcspn(name, "=,");
    char *value = *end == '=' ? end + 1 : NULL;
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    if (!*name && !value)
        return true;

    const struct option_spec *spec = option_find(name, err);
    if (value) {
        bool is_regex = spec && spec->kind == VALUE_REGEX;
        end = value + (is_regex ? regex_value_length(value) : plain_value_length(value));
        *rest = *end ? end + 1 : NULL;
        *end = '\0';
        unescape_commas(value, is_regex);
    }
    if (!spec)
        return false;
    return take_option(parser, spec, value, !*rest, err);
}

/* Continues after a wrong item, because reply and log say where the error goes. Reports the first error. */
static bool parse_items(struct option_parser *parser, const char *text, struct error *err)
{
    char *copy = strdup(text);
    if (!copy)
        return fail(err, OPTIONS_OUT_OF_MEMORY);
    bool ok = true;
    struct error later;
    for (char *rest = copy; rest;)
        if (!parse_item(parser, &rest, ok ? err : &later))
            ok = false;
    free(copy);
    return ok;
}

static bool set_defaults(struct option_parser *parser, struct error *err)
{
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (!spec->default_value || was_given(parser, spec))
            continue;
        if (!set_value(parser->options, spec, spec->default_value, err))
            return false;
    }
    return true;
}

static bool check_action(const struct option_parser *parser, struct error *err)
{
    enum action action = parser->options->action;
    for (const struct option_spec *spec = option_table; spec->name; spec++)
        if (was_given(parser, spec) && !(spec->actions & ACTION_BIT(action)))
            return fail(err, "%s does not take %s; give it to %s", option_table[action].name, spec->name,
                        spec->actions & ACTION_BIT(ACTION_START) ? "start" : "dump or stop");
    return true;
}

static bool check_times(const struct option_parser *parser, struct error *err)
{
    const struct options *options = parser->options;
    if (was_given(parser, option_named("duration")) && options->duration_ns < options->interval_ns)
        return fail(err, "duration is shorter than the interval; use %lldms or more",
                    (long long)((options->interval_ns + NS_PER_MS - 1) / NS_PER_MS));
    if (options->loop_ns && options->loop_ns < options->interval_ns)
        return fail(err, "loop is shorter than the interval");
    return true;
}

static bool check_regexes(const struct options *options, struct error *err)
{
    struct name_filter *filter = name_filter_new(options->filter, options->skip, err);
    if (!filter)
        return false;
    name_filter_free(filter);
    struct pool_namer *namer = pool_namer_new(options->group, err);
    if (!namer)
        return false;
    pool_namer_free(namer);
    if (options->app && !regex_check("app", options->app, err))
        return false;
    if (options->focus && !regex_check("focus", options->focus, err))
        return false;
    if (options->ignore && !regex_check("ignore", options->ignore, err))
        return false;
    struct call_patterns *idle = call_patterns_new("idle", options->idle, options->idle_count, err);
    if (!idle)
        return false;
    call_patterns_free(idle);
    return true;
}

static bool add_default_file(struct options *options, struct error *err)
{
    char pattern[128];
    bool is_named = options->name && strcmp(options->name, DEFAULT_NAME) != 0;
    snprintf(pattern, sizeof pattern, "%s%s%s%s", DEFAULT_FILE_STEM, is_named ? "-" : "",
             is_named ? options->name : "", format_table[options->format].endings[0]);
    options->default_file = true;
    return set_value(options, option_named("file"), pattern, err);
}

static bool resolve_files(const struct option_parser *parser, struct error *err)
{
    struct options *options = parser->options;
    bool has_format = was_given(parser, option_named("format"));
    if (options->file_count == 0 && options->action == ACTION_START && !add_default_file(options, err))
        return false;
    if (options->file_count == 0 && has_format)
        return fail(err, "%s takes format only with file; the files named at start keep their formats",
                    option_table[options->action].name);
    for (size_t i = 0; i < options->file_count; i++)
        options->files[i].is_stdout = parser->is_list && strcmp(options->files[i].pattern, "-") == 0;
    return file_options_resolve(options->files, options->file_count, has_format ? &options->format : NULL,
                                options->loop_ns, options->trigger_count > 0, err);
}

/* Applies the defaults, and makes the checks that involve more than one option. */
static bool finish(struct option_parser *parser, struct error *err)
{
    if (!parser->options->text)
        return fail(err, OPTIONS_OUT_OF_MEMORY);
    if (!set_defaults(parser, err) || !check_action(parser, err) || !check_times(parser, err))
        return false;
    if (!always_on_options_finish(parser->options, err) || !check_regexes(parser->options, err))
        return false;
    return resolve_files(parser, err);
}

bool options_parse(struct options *options, const char *text, struct error *err)
{
    if (!text)
        text = "";
    *options = (struct options){
        .text = text_from_java(text, strlen(text)), .action = ACTION_START, .format = FORMAT_PPROF};
    struct option_parser parser = {.options = options};
    if (!parse_items(&parser, text, err))
        return false;
    return finish(&parser, err);
}

static bool parse_listed_item(struct option_parser *parser, const char *item, struct error *err)
{
    const char *equals = strchrnul(item, '=');
    char *name = strndup(item, (size_t)(equals - item));
    if (!name)
        return fail(err, OPTIONS_OUT_OF_MEMORY);
    const struct option_spec *spec = option_find(name, err);
    free(name);
    if (!spec)
        return false;
    return take_option(parser, spec, *equals ? equals + 1 : NULL, false, err);
}

/* Returns the list as an option string, for people to read, or NULL if memory is short. */
static char *join_list(const char *list, size_t length)
{
    char *joined = malloc(length + 1);
    if (!joined)
        return NULL;
    for (size_t i = 0; i < length; i++)
        joined[i] = (char)(list[i] ? list[i] : ',');
    char *text = text_from_java(joined, length > 0 ? length - 1 : 0);
    free(joined);
    return text;
}

bool options_parse_list(struct options *options, const char *list, size_t length, struct error *err)
{
    *options =
        (struct options){.action = ACTION_START, .text = join_list(list, length), .format = FORMAT_PPROF};
    struct option_parser parser = {.options = options, .is_list = true};
    if (length > 0 && list[length - 1])
        return fail(err, "the list of options is cut short");
    for (size_t at = 0; at < length; at += strlen(list + at) + 1)
        if (!parse_listed_item(&parser, list + at, err))
            return false;
    return finish(&parser, err);
}

void options_clear(struct options *options)
{
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (!spec->member.owns_string)
            continue;
        for (size_t i = 0; i < value_count(options, spec); i++)
            free(*(char **)value_at(options, spec, i));
    }
    free(options->text);
    *options = (struct options){0};
}

static uint64_t hash_value(const struct option_spec *spec, const void *value)
{
    if (!spec->member.owns_string)
        return XXH3_64bits(value, spec->member.size);
    const char *string = *(char *const *)value;
    return string ? XXH3_64bits(string, strlen(string)) : 0;
}

uint64_t options_hash_of_sampling(const struct options *options)
{
    uint64_t hash = 1;
    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        if (!spec->needs_own_sampler)
            continue;
        size_t count = value_count(options, spec);
        hash = hash_word(hash, count);
        for (size_t i = 0; i < count; i++)
            hash = hash_word(hash, hash_value(spec, value_at(options, spec, i)));
    }
    return hash;
}
