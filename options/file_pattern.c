#include "options/file_pattern.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "options/values.h"

#define OUT_OF_MEMORY "out of memory for a file's name"

enum { FIELD_BYTES = 32 }; /* enough for what any % stands for */

/* Returns the first %letter in the pattern, or NULL. */
static const char *find_field(const char *pattern, char letter)
{
    for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%'))
        if (at[1] == letter)
            return at;
    return NULL;
}

bool file_pattern_has(const char *pattern, char letter)
{
    return find_field(pattern, letter) != NULL;
}

bool file_pattern_makes_new_names(const char *pattern)
{
    return file_pattern_has(pattern, 't') || file_pattern_has(pattern, 'n');
}

char *incident_file_pattern(const char *pattern, const char *trigger, bool has_loop)
{
    const char *slash = strrchr(pattern, '/');
    const char *name = slash ? slash + 1 : pattern;
    const char *extension = strchrnul(name + (*name == '.'), '.');
    const char *time = file_pattern_makes_new_names(pattern) ? "" : "-%t";
    char *result = NULL;
    int length;
    if (has_loop)
        length = asprintf(&result, "%.*s%s-%s", (int)(name - pattern), pattern, trigger, name);
    else
        length =
            asprintf(&result, "%.*s%s-%s%s", (int)(extension - pattern), pattern, time, trigger, extension);
    return length < 0 ? NULL : result;
}

/* Writes what %letter stands for into field. Returns false for an unknown letter. */
static bool expand_field(char letter, pid_t pid, int64_t unix_ns, char field[FIELD_BYTES])
{
    time_t seconds = unix_ns / NS_PER_S;
    struct tm local;
    switch (letter) {
    case 'p':
        return snprintf(field, FIELD_BYTES, "%d", pid) > 0;
    case 't':
        if (!localtime_r(&seconds, &local))
            return false;
        return strftime(field, FIELD_BYTES, "%Y%m%d-%H%M%S", &local) > 0;
    case '%':
        return snprintf(field, FIELD_BYTES, "%%") > 0;
    default:
        return false;
    }
}

char *file_pattern_expand(const char *pattern, pid_t pid, int64_t unix_ns, struct error *err)
{
    size_t size = 1;
    for (const char *in = pattern; *in; in++)
        size += *in == '%' ? FIELD_BYTES : 1;
    char *path = calloc(size, 1);
    if (!path) {
        fail(err, OUT_OF_MEMORY);
        return NULL;
    }
    char *out = path;
    for (const char *in = pattern; *in; in++) {
        if (*in != '%') {
            *out++ = *in;
        } else if (expand_field(*++in, pid, unix_ns, out)) {
            out += strlen(out);
        } else {
            fail(err, "file=%.400s has an unknown %% at offset %td; use %%p (pid), %%t (time) or %%%% (a %%)",
                 pattern, in - 1 - pattern);
            free(path);
            return NULL;
        }
    }
    return path;
}

char *file_option_path(const struct file_option *file, uint64_t number, int64_t unix_ns, struct error *err)
{
    const char *field = find_field(file->pattern, 'n');
    if (!field)
        return file_pattern_expand(file->pattern, getpid(), unix_ns, err);
    char *numbered = NULL;
    if (asprintf(&numbered, "%.*s%06" PRIu64 "%s", (int)(field - file->pattern), file->pattern, number,
                 field + 2) < 0) {
        fail(err, OUT_OF_MEMORY);
        return NULL;
    }
    char *path = file_pattern_expand(numbered, getpid(), unix_ns, err);
    free(numbered);
    return path;
}

static bool exists(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0;
}

char *file_path_avoid_replacing(const char *pattern, char *path, struct error *err)
{
    if (!path || !file_pattern_makes_new_names(pattern) || !exists(path))
        return path;
    const char *slash = strrchr(path, '/');
    const char *extension = strchrnul(slash ? slash : path, '.');
    char *other = NULL;
    uint64_t number = 0;
    do {
        free(other);
        if (asprintf(&other, "%.*s+%" PRIu64 "%s", (int)(extension - path), path, ++number, extension) < 0)
            other = NULL;
    } while (other && exists(other));
    free(path);
    if (!other)
        fail(err, OUT_OF_MEMORY);
    return other;
}

static bool check_pattern(const struct file_option *file, int64_t loop_ns, bool has_triggers,
                          struct error *err)
{
    char *path = loop_ns || has_triggers ? file_option_path(file, 0, 0, err)
                                         : file_pattern_expand(file->pattern, 0, 0, err);
    if (!path)
        return false;
    free(path);
    if (!loop_ns || file_pattern_has(file->pattern, 'n'))
        return true;
    if (loop_ns >= NS_PER_S && file_pattern_has(file->pattern, 't'))
        return true;
    return fail(
        err,
        "file=%.400s would be replaced in each period of loop; put %%n into its name or, for periods of "
        "1s or more, %%t",
        file->pattern);
}

bool file_options_resolve(struct file_option *files, size_t count, const enum format *format, int64_t loop_ns,
                          bool has_triggers, struct error *err)
{
    bool has_stdout = false;
    for (struct file_option *file = files; file < files + count; file++) {
        if (file->is_stdout && has_stdout)
            return fail(err, "-o - is given twice; give it once");
        has_stdout |= file->is_stdout;
        if (!check_pattern(file, loop_ns, has_triggers, err))
            return false;
        file->format = format ? *format : FORMAT_PPROF;
        if (!format && !file->is_stdout && !parse_file_ending(file->pattern, &file->format, err))
            return false;
    }
    return true;
}
