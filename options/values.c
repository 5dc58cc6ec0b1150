#include "options/values.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "options/syntax.h"

#define NS_PER_HOUR (3600 * NS_PER_S)
#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define MAX_DURATION_NS (87600 * NS_PER_HOUR) /* ten years, which no clock overflows by adding */

enum {
    MAX_DEPTH = 65536,
    MAX_TOP = 1000000,
    FIRST_REALTIME_SIGNAL = 34, /* glibc keeps 32 and 33 */
    LAST_REALTIME_SIGNAL = 64,
    JDK_IO_SIGNAL = 62, /* the JDK sends it to threads that are blocked on a descriptor that it closes */
};

/* The bare number comes first, so time_units + 1 is the list for values that must have a unit. */
static const struct unit time_units[] = {
    {"", NS_PER_S},
    {"us", NS_PER_US},
    {"ms", NS_PER_MS},
    {"s", NS_PER_S},
    {"m", 60 * NS_PER_S},
    {"h", NS_PER_HOUR},
    {0},
};
static const struct unit size_units[] = {
    {"", 1}, {"k", KIB}, {"K", KIB}, {"m", MIB}, {"M", MIB}, {"g", GIB}, {"G", GIB}, {0},
};

static bool parse_whole_number(const char *value, uint64_t *number)
{
    static const struct unit no_unit[] = {{"", 1}, {0}};
    return !strchr(value, '.') && parse_amount(value, no_unit, number);
}

bool parse_interval(const char *name, const char *value, void *member, struct error *err)
{
    uint64_t ns = 0;
    if (!parse_amount(value, time_units, &ns))
        return fail(err, "%s=%.200s is not a time; use a number and us, ms, s, m or h, as in 10ms", name,
                    value);
    if (!parse_amount(value, time_units + 1, &ns))
        return fail(err, "%s=%.200s needs a unit; add us, ms, s, m or h, as in 10ms", name, value);
    if (ns < NS_PER_MS)
        return fail(err, "%s=%.200s is too short; use 1ms or more", name, value);
    if (ns > NS_PER_HOUR)
        return fail(err, "%s=%.200s is too long; use 1h or less", name, value);
    *(int64_t *)member = (int64_t)ns;
    return true;
}

bool parse_duration(const char *name, const char *value, void *member, struct error *err)
{
    uint64_t ns = 0;
    if (!parse_amount(value, time_units, &ns))
        return fail(err, "%s=%.200s is not a time; use a number and us, ms, s, m or h, as in 30s", name,
                    value);
    if (ns > MAX_DURATION_NS)
        return fail(err, "%s=%.200s is too long; use 87600h or less, or leave it out", name, value);
    *(int64_t *)member = (int64_t)ns;
    return true;
}

bool parse_period(const char *name, const char *value, void *member, struct error *err)
{
    uint64_t ns = 0;
    if (!parse_amount(value, time_units, &ns))
        return fail(err, "%s=%.200s is not a time; use a number and ms, s, m or h, as in 2m", name, value);
    if (ns < 10 * NS_PER_MS || ns > MAX_DURATION_NS)
        return fail(err, "%s=%.200s is not allowed; use a time from 10ms to 87600h", name, value);
    *(int64_t *)member = (int64_t)ns;
    return true;
}

bool parse_string(const char *name, const char *value, void *member, struct error *err)
{
    (void)name;
    char *copy = strdup(value);
    if (!copy)
        return fail(err, OPTIONS_OUT_OF_MEMORY);
    *(char **)member = copy;
    return true;
}

bool parse_name(const char *name, const char *value, void *member, struct error *err)
{
    enum { MAX_LENGTH = 64 };
    size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    if (value[length] || length > MAX_LENGTH)
        return fail(err, "%s=%.200s is not allowed; use up to %d letters, digits, '.', '_' and '-'", name,
                    value, MAX_LENGTH);
    return parse_string(name, value, member, err);
}

bool parse_context(const char *name, const char *value, void *member, struct error *err)
{
    enum { MAX_KEY_LENGTH = 64 };
    if (strcmp(value, "path") == 0)
        return parse_string(name, value, member, err);
    if (!starts_with(value, "mdc:"))
        return fail(err, "%s=%.200s is not known; use path or mdc:KEY", name, value);
    const char *key = value + strlen("mdc:");
    size_t length = strspn(key, LETTERS_AND_DIGITS "._-:/");
    if (length == 0 || key[length] || length > MAX_KEY_LENGTH)
        return fail(err, "%s=%.200s is not allowed; a key has 1 to %d letters, digits and '._-:/'", name,
                    value, MAX_KEY_LENGTH);
    return parse_string(name, value, member, err);
}

bool parse_depth(const char *name, const char *value, void *member, struct error *err)
{
    uint64_t frames = 0;
    if (!parse_whole_number(value, &frames) || frames < 1 || frames > MAX_DEPTH)
        return fail(err, "%s=%.200s is not allowed; use a whole number from 1 to %d", name, value, MAX_DEPTH);
    *(uint32_t *)member = (uint32_t)frames;
    return true;
}

bool parse_top(const char *name, const char *value, void *member, struct error *err)
{
    uint64_t rows = 0;
    if (!parse_whole_number(value, &rows) || rows < 1 || rows > MAX_TOP)
        return fail(err, "%s=%.200s is not allowed; use a whole number from 1 to %d", name, value, MAX_TOP);
    *(uint32_t *)member = (uint32_t)rows;
    return true;
}

bool parse_memlimit(const char *name, const char *value, void *member, struct error *err)
{
    uint64_t size = 0;
    if (!parse_amount(value, size_units, &size))
        return fail(err, "%s=%.200s is not a size; use a number and k, m or g, as in 64m", name, value);
    if (size < 64 * KIB)
        return fail(err, "%s=%.200s is too small; use 64k or more", name, value);
    if (size > MAX_MEMLIMIT_BYTES)
        return fail(err, "%s=%.200s is too large; use 4g or less", name, value);
    *(size_t *)member = size;
    return true;
}

/* All other signals cannot be caught, report faults, control the process, or are the JVM's own. */
static bool is_spare_signal(uint64_t number)
{
    switch (number) {
    case SIGUSR1:
    case SIGALRM:
    case SIGSTKFLT:
    case SIGURG:
    case SIGVTALRM:
    case SIGPROF:
    case SIGWINCH:
    case SIGIO:
    case SIGPWR:
        return true;
    default:
        return number >= FIRST_REALTIME_SIGNAL && number <= LAST_REALTIME_SIGNAL && number != JDK_IO_SIGNAL;
    }
}

bool parse_signal(const char *name, const char *value, void *member, struct error *err)
{
    uint64_t parsed = 0;
    if (!parse_whole_number(value, &parsed) || !is_spare_signal(parsed))
        return fail(err,
                    "%s=%.200s is not a signal number that the JVM and the system can spare; "
                    "use 10, 14, 16, 23, 26 to 30, or 34 to 64 except 62",
                    name, value);
    *(int *)member = (int)parsed;
    return true;
}

/* Fills list with "pprof (.pb.gz, .pprof), collapsed (...), ..." and returns it. */
static const char *list_formats(char *list, size_t size)
{
    list[0] = '\0';
    for (const struct format_spec *format = format_table; format < format_table + FORMAT_COUNT; format++) {
        size_t length = strlen(list);
        snprintf(list + length, size - length, "%s%s (%s%s%s)", length > 0 ? ", " : "", format->name,
                 format->endings[0], format->endings[1] ? ", " : "",
                 format->endings[1] ? format->endings[1] : "");
    }
    return list;
}

bool parse_format(const char *name, const char *value, void *member, struct error *err)
{
    const char *names[FORMAT_COUNT];
    for (int i = 0; i < FORMAT_COUNT; i++) {
        names[i] = format_table[i].name;
        if (strcmp(value, names[i]) == 0) {
            *(enum format *)member = (enum format)i;
            return true;
        }
    }
    char list[256];
    return fail(err, "unknown %s '%.200s'%s; the formats are %s", name, value,
                suggest_word(value, names, FORMAT_COUNT, "").text, list_formats(list, sizeof list));
}

bool parse_file_ending(const char *path, enum format *format, struct error *err)
{
    if (format_of_path(path, format))
        return true;
    char list[256];
    return fail(err, "file=%.400s has no known ending; use one, or choose a format: %s", path,
                list_formats(list, sizeof list));
}

bool parse_switch(const char *name, const char *value, void *member, struct error *err)
{
    if (strcmp(value, "on") != 0 && strcmp(value, "off") != 0)
        return fail(err, "%s=%.200s is not allowed; use %s, %s=on or %s=off", name, value, name, name, name);
    *(bool *)member = strcmp(value, "on") == 0;
    return true;
}
