#include "options/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "filter/frame_filter.h"
#include "filter/name_filter.h"
#include "filter/pool_namer.h"
#include "options/syntax.h"
#include "options/table.h"
#include "options/values.h"
#include "output/format.h"

#define NO_MEMORY "out of memory for the options"
#define JCMD_HINT " (jcmd cuts its argument at the first '=' unless it has inner quotes: '\"a=1,b=2\"')"

struct parser {
    struct options *options;
    bool given[OPTION_COUNT];
    enum format format; /* pprof unless given */
};

static bool keep(char **field, const char *value, struct error *err)
{
    *field = strdup(value);
    return *field || fail(err, NO_MEMORY);
}

static bool add_file(struct options *options, const char *pattern, struct error *err)
{
    if (options->file_count == MAX_FILES)
        return fail(err, "file is given too often; use at most %d files", MAX_FILES);
    return keep(&options->files[options->file_count++].pattern, pattern, err);
}

static bool add_idle(struct options *options, const char *pattern, struct error *err)
{
    if (options->idle_count == MAX_IDLE_PATTERNS)
        return fail(err, "idle is given more than %d times; join regexes with |", MAX_IDLE_PATTERNS);
    return keep(&options->idle[options->idle_count++], pattern, err);
}

static bool set_action(struct parser *parser, enum action action, struct error *err)
{
    enum action earlier = parser->options->action;
    if (parser->given[earlier])
        return fail(err, "%s and %s are both actions; give one in each request", option_table[earlier].name,
                    option_table[action].name);
    parser->options->action = action;
    return true;
}

static bool set_value(struct parser *parser, enum option_id id, const char *value, struct error *err)
{
    struct options *options = parser->options;
    switch (id) {
    case OPTION_NAME:
        return check_name(value, err) && keep(&options->name, value, err);
    case OPTION_LOOP:
        return read_period(option_table[id].name, value, &options->loop_ns, err);
    case OPTION_KEEP:
        return read_period(option_table[id].name, value, &options->keep_ns, err);
    case OPTION_LAST:
        return read_period(option_table[id].name, value, &options->last_ns, err);
    case OPTION_FILTER:
        return keep(&options->filter, value, err);
    case OPTION_SKIP:
        return keep(&options->skip, value, err);
    case OPTION_INTERVAL:
        return read_interval(value, &options->interval_ns, err);
    case OPTION_DURATION:
        return read_duration(value, &options->duration_ns, err);
    case OPTION_FILE:
        return add_file(options, value, err);
    case OPTION_FORMAT:
        return read_format(value, &parser->format, err);
    case OPTION_THREADS:
        return read_switch(option_table[id].name, value, &options->threads, err);
    case OPTION_BUSY:
        return read_switch(option_table[id].name, value, &options->busy, err);
    case OPTION_IDLE:
        return add_idle(options, value, err);
    case OPTION_OWNERS:
        return read_switch(option_table[id].name, value, &options->owners, err);
    case OPTION_VIRTUAL:
        return read_switch(option_table[id].name, value, &options->virtual, err);
    case OPTION_NATIVE:
        return read_switch(option_table[id].name, value, &options->native, err);
    case OPTION_GROUP:
        return keep(&options->group, value, err);
    case OPTION_DEPTH:
        return read_depth(value, &options->depth, err);
    case OPTION_MEMLIMIT:
        return read_memlimit(value, &options->memlimit_bytes, err);
    case OPTION_SIGNAL:
        return read_signal(value, &options->signal, err);
    case OPTION_LOG:
        return keep(&options->log, value, err);
    case OPTION_REPLY:
        return keep(&options->reply, value, err);
    default:
        return fail(err, "%s takes no value; separate options with commas", option_table[id].name);
    }
}

/* value is NULL if there was no '='. */
static bool take_option(struct parser *parser, const struct option_spec *spec, const char *value,
                        bool ends_text, struct error *err)
{
    enum option_id id = (enum option_id)(spec - option_table);
    if (spec->placeholder && (!value || !*value))
        return fail(err, "%s needs a value, as in %s=%s%s", spec->name, spec->name, spec->placeholder,
                    ends_text ? JCMD_HINT : "");
    if (parser->given[id] && !spec->repeats)
        return fail(err, "%s is given twice; give it once%s", spec->name,
                    spec->kind == VALUE_REGEX ? ", and join regexes with |" : "");
    bool is_action = spec->kind == VALUE_NONE && !value;
    bool ok = is_action ? set_action(parser, (enum action)id, err)
                        : set_value(parser, id, value ? value : "on", err);
    parser->given[id] = true;
    return ok;
}

/* Cuts out the item at *rest, and moves *rest past it, or to NULL, whether or not the item is right. */
static bool parse_item(struct parser *parser, char **rest, struct error *err)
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
    return spec && take_option(parser, spec, value, !*rest, err);
}

/* Goes on after a wrong item, to find reply and log. The first error is the one reported. */
static bool parse_items(struct parser *parser, const char *text, struct error *err)
{
    char *copy = strdup(text);
    if (!copy)
        return fail(err, NO_MEMORY);
    bool ok = true;
    struct error later;
    for (char *rest = copy; rest;)
        ok = parse_item(parser, &rest, ok ? err : &later) && ok;
    free(copy);
    return ok;
}

static bool set_defaults(struct parser *parser, struct error *err)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const char *value = option_table[id].default_value;
        if (value && !parser->given[id] && !set_value(parser, id, value, err))
            return false;
    }
    return true;
}

static bool check_action(const struct parser *parser, struct error *err)
{
    enum action action = parser->options->action;
    for (int id = 0; id < OPTION_COUNT; id++)
        if (parser->given[id] && !(option_table[id].actions & ACTION_BIT(action)))
            return fail(err, "%s does not take %s; give it to %s", option_table[action].name,
                        option_table[id].name,
                        option_table[id].actions & ACTION_BIT(ACTION_START) ? "start" : "dump or stop");
    return true;
}

static bool check_duration(const struct parser *parser, struct error *err)
{
    const struct options *options = parser->options;
    if (parser->given[OPTION_DURATION] && options->duration_ns < options->interval_ns)
        return fail(err, "duration is shorter than the interval; use %lldms or more",
                    (long long)((options->interval_ns + NS_PER_MS - 1) / NS_PER_MS));
    if (options->loop_ns && options->loop_ns < options->interval_ns)
        return fail(err, "loop is shorter than the interval");
    return true;
}

static bool check_regexes(const struct options *options, struct error *err)
{
    struct name_filter *filter = name_filter_new(options->filter, options->skip, err);
    struct pool_namer *namer = filter ? pool_namer_new(options->group, err) : NULL;
    struct frame_filter *idle =
        namer ? frame_filter_new("idle", options->idle, options->idle_count, err) : NULL;
    bool ok = idle != NULL;
    frame_filter_free(idle);
    name_filter_free(filter);
    pool_namer_free(namer);
    return ok;
}

static bool settle_files(const struct parser *parser, struct error *err)
{
    struct options *options = parser->options;
    bool has_format = parser->given[OPTION_FORMAT];
    if (options->file_count == 0 && options->action == ACTION_START) {
        options->default_file = true;
        char name[128];
        bool named = options->name && strcmp(options->name, DEFAULT_NAME) != 0;
        snprintf(name, sizeof name, "%s%s%s%s", DEFAULT_FILE_STEM, named ? "-" : "",
                 named ? options->name : "", format_table[parser->format].endings[0]);
        if (!add_file(options, name, err))
            return false;
    }
    if (options->file_count == 0 && has_format)
        return fail(err, "%s takes format only with file; the files named at start keep their formats",
                    option_table[options->action].name);
    for (struct file_option *file = options->files; file < options->files + options->file_count; file++) {
        file->format = parser->format;
        if (!option_check_path(options, file, err) ||
            (!has_format && !read_format_from_ending(file->pattern, &file->format, err)))
            return false;
    }
    return true;
}

static bool settle(struct parser *parser, struct error *err)
{
    return (parser->options->text || fail(err, NO_MEMORY)) && set_defaults(parser, err) &&
           check_action(parser, err) && check_duration(parser, err) && check_regexes(parser->options, err) &&
           settle_files(parser, err);
}

bool options_parse(struct options *options, const char *text, struct error *err)
{
    text = text ? text : "";
    *options = (struct options){.action = ACTION_START, .text = text_from_java(text, strlen(text))};
    struct parser parser = {.options = options, .format = FORMAT_PPROF};
    return parse_items(&parser, text, err) && settle(&parser, err);
}

static bool parse_listed_item(struct parser *parser, const char *item, struct error *err)
{
    const char *equals = strchrnul(item, '=');
    char *name = strndup(item, (size_t)(equals - item));
    if (!name)
        return fail(err, NO_MEMORY);
    const struct option_spec *spec = option_find(name, err);
    free(name);
    return spec && take_option(parser, spec, *equals ? equals + 1 : NULL, false, err);
}

/* The list as an option string, for people to read. NULL if memory is short. */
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
    *options = (struct options){.action = ACTION_START, .text = join_list(list, length)};
    struct parser parser = {.options = options, .format = FORMAT_PPROF};
    if (length > 0 && list[length - 1])
        return fail(err, "the list of options is cut short");
    for (size_t at = 0; at < length; at += strlen(list + at) + 1)
        if (!parse_listed_item(&parser, list + at, err))
            return false;
    return settle(&parser, err);
}

void options_clear(struct options *options)
{
    free(options->text);
    free(options->name);
    free(options->filter);
    free(options->skip);
    free(options->group);
    for (size_t i = 0; i < options->file_count; i++)
        free(options->files[i].pattern);
    for (size_t i = 0; i < options->idle_count; i++)
        free(options->idle[i]);
    free(options->log);
    free(options->reply);
    *options = (struct options){0};
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_word(hash, text ? XXH3_64bits(text, strlen(text)) : 0);
}

uint64_t options_hash_of_sampling(const struct options *options)
{
    uint64_t hash = hash_word(hash_word(1, (uint64_t)options->interval_ns), options->depth);
    hash = hash_word(hash_word(hash_word(hash, options->native), options->owners), options->virtual);
    hash = hash_text(hash, options->group);
    for (size_t i = 0; i < options->idle_count; i++)
        hash = hash_text(hash, options->idle[i]);
    return hash;
}
