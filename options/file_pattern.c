/* The names of a recording's files. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "options/values.h"

/* The first place where a % is followed by that letter, or NULL. */
static const char *find_field(const char *pattern, char letter)
{
    for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%'))
        if (at[1] == letter)
            return at;
    return NULL;
}

char *options_path(const struct file_option *file, uint64_t number, int64_t unix_ns, struct error *err)
{
    const char *field = find_field(file->pattern, 'n');
    if (!field)
        return profile_file_path(file->pattern, unix_ns, err);
    char *numbered = NULL;
    if (asprintf(&numbered, "%.*s%06" PRIu64 "%s", (int)(field - file->pattern), file->pattern, number,
                 field + 2) < 0) {
        fail(err, "out of memory for a file's name");
        return NULL;
    }
    char *path = profile_file_path(numbered, unix_ns, err);
    free(numbered);
    return path;
}

bool option_check_path(const struct options *options, const struct file_option *file, struct error *err)
{
    char *path = options->loop_ns ? options_path(file, 0, 0, err) : profile_file_path(file->pattern, 0, err);
    bool is_sound = path != NULL;
    free(path);
    if (!is_sound || !options->loop_ns || find_field(file->pattern, 'n'))
        return is_sound;
    return (find_field(file->pattern, 't') && options->loop_ns >= NS_PER_S) ||
           fail(err,
                "with loop, each period would replace file=%.400s; put %%n into its name or, for periods of "
                "1s or more, %%t",
                file->pattern);
}
