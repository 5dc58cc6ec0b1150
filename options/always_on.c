#include "options/always_on.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/minmax.h"
#include "base/text.h"
#include "options/syntax.h"
#include "options/values.h"

#define NS_PER_MINUTE (60 * NS_PER_S)
#define NS_PER_DAY (24 * 60 * NS_PER_MINUTE)
#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

#define DEFAULT_TRIGGER_NS (10 * NS_PER_S)
#define DEFAULT_KEEP_NS (2 * NS_PER_MINUTE)

/* The sampler calls no thread stuck sooner, and judges pools in windows of 2 s. */
static const int64_t least_time_ns[TRIGGER_KINDS] = {
    [TRIGGER_STUCK] = 5 * NS_PER_S,
    [TRIGGER_SATURATED] = 2 * NS_PER_S,
};

static bool find_kind(const char *value, enum trigger_kind *kind, struct error *err)
{
    char word[32];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(value, ":"), value);
    const char *names[TRIGGER_KINDS];
    for (*kind = 0; *kind < TRIGGER_KINDS; (*kind)++) {
        names[*kind] = trigger_name(*kind);
        if (strcmp(word, names[*kind]) == 0)
            return true;
    }
    return fail(
        err,
        "unknown trigger '%.200s'%s; give trigger once for each of spike, deadlock, stuck, saturated and "
        "slower-than:TIME that you want",
        value, suggest_word(word, names, TRIGGER_KINDS, "").text);
}

/* A bare number could be meant as seconds or as milliseconds. */
static bool parse_time(const char *text, int64_t *time_ns)
{
    return text[strspn(text, DIGITS ".")] && parse_period("", text, time_ns, &(struct error){0});
}

bool parse_trigger(const char *name, const char *value, void *member, struct error *err)
{
    struct trigger trigger = {0};
    if (!find_kind(value, &trigger.kind, err))
        return false;
    const char *kind = trigger_name(trigger.kind);
    const char *colon = strchr(value, ':');
    if (trigger.kind == TRIGGER_DEADLOCK || trigger.kind == TRIGGER_SPIKE) {
        if (colon)
            return fail(err, "%s=%s takes no time", name, kind);
    } else if (!colon && trigger.kind != TRIGGER_SLOWER_THAN) {
        trigger.time_ns = DEFAULT_TRIGGER_NS;
    } else if (!colon || !parse_time(colon + 1, &trigger.time_ns)) {
        return fail(err, "%s=%.200s needs a time of 10ms or more, with its unit, as in %s:30s", name, value,
                    kind);
    }
    if (trigger.time_ns < least_time_ns[trigger.kind])
        return fail(err, "%s=%.200s is too short; use %ds or more", name, value,
                    (int)(least_time_ns[trigger.kind] / NS_PER_S));
    *(struct trigger *)member = trigger;
    return true;
}

/* Other options take "m" for both minutes and megabytes. A wrong guess would delete files, so it is in
 * neither list. */
static const struct unit age_units[] = {
    {"ms", NS_PER_MS},         {"s", NS_PER_S},   {"min", NS_PER_MINUTE},
    {"h", 60 * NS_PER_MINUTE}, {"d", NS_PER_DAY}, {0},
};
static const struct unit size_units[] = {
    {"k", KIB},  {"K", KIB}, {"kb", KIB}, {"kB", KIB}, {"KB", KIB}, {"M", MIB}, {"mb", MIB},
    {"MB", MIB}, {"g", GIB}, {"G", GIB},  {"gb", GIB}, {"GB", GIB}, {0},
};

bool parse_retain(const char *name, const char *value, void *member, struct error *err)
{
    static const struct unit unclear_unit[] = {{"m", 1}, {0}};
    uint64_t amount = 0;
    struct retention retention = {0};
    if (parse_amount(value, unclear_unit, &amount))
        return fail(err, "%s=%.200s may mean minutes or megabytes; write %.200sin or %.200sb", name, value,
                    value, value);
    if (parse_amount(value, age_units, &amount))
        retention.age_ns = (int64_t)min_u64(amount, 3650 * NS_PER_DAY);
    else if (parse_amount(value, size_units, &amount))
        retention.bytes = amount;
    else
        return fail(
            err, "%s=%.200s is neither an age, as in 90s, 30min, 12h or 7d, nor a size, as in 500mb or 2gb",
            name, value);
    if (amount == 0)
        return fail(err, "%s=%.200s would keep nothing; use more than 0", name, value);
    *(struct retention *)member = retention;
    return true;
}

struct retention options_retention(const struct options *options)
{
    struct retention all = {0};
    for (size_t i = 0; i < options->retain_count; i++) {
        if (options->retain[i].age_ns)
            all.age_ns = options->retain[i].age_ns;
        else
            all.bytes = options->retain[i].bytes;
    }
    return all;
}

bool always_on_options_finish(struct options *options, struct error *err)
{
    bool is_given[TRIGGER_KINDS] = {false};
    for (size_t i = 0; i < options->trigger_count; i++) {
        enum trigger_kind kind = options->triggers[i].kind;
        if (is_given[kind])
            return fail(err, "trigger=%s is given twice; give it once", trigger_name(kind));
        is_given[kind] = true;
    }
    if (options->trigger_count > 0 && !options->keep_ns)
        options->keep_ns = DEFAULT_KEEP_NS;

    if (options->retain_count > 0 && !options->loop_ns && options->trigger_count == 0)
        return fail(err, "retain deletes only the files of loop and trigger; give one of those too");
    struct retention retention = options_retention(options);
    if (options->retain_count > 1 && !(retention.age_ns && retention.bytes))
        return fail(err, "retain is given twice; give one age and one size at most");
    return true;
}
