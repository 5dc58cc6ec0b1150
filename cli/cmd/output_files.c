#include "cli/cmd/output_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/util/util.h"
#include "options/values.h"
#include "output/atomic_file.h"

bool output_files_add(struct arguments *arguments, const char *pattern, const enum format *format,
                      struct error *err)
{
    struct options *options = &arguments->options;
    if (options->file_count == MAX_FILES)
        return fail(err, "-o may be given %d times at most", MAX_FILES);
    options->files[options->file_count++] =
        (struct file_option){.pattern = xcheck(strdup(pattern)), .is_stdout = strcmp(pattern, "-") == 0};
    return file_options_resolve(options->files, options->file_count, format, 0, false, err);
}

bool output_files_read_top(struct arguments *arguments, struct error *err)
{
    const char *top = arguments_value(arguments, "top");
    return !top || parse_top("top", top, &arguments->options.top, err);
}

static bool is_input(const struct arguments *arguments, const char *path)
{
    struct stat output;
    if (stat(path, &output) != 0)
        return false;
    for (size_t i = 0; i < arguments->operand_count; i++) {
        struct stat input;
        if (stat(arguments->operands[i], &input) != 0)
            continue;
        if (input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return true;
    }
    return false;
}

static bool check_stdout(const struct format_spec *format, struct error *err)
{
    if (format->gzip && isatty(STDOUT_FILENO))
        return fail(err, "%s is binary, and stdout is a terminal; redirect it, or add --format collapsed",
                    format->name);
    return true;
}

static bool check_path(const struct arguments *arguments, const char *path, struct error *err)
{
    if (is_input(arguments, path))
        return fail(err, "cannot write %.800s: it is one of the files to read; choose another name", path);
    return atomic_file_check(path, err);
}

static bool check_output(const struct arguments *arguments, const struct file_option *file, int64_t unix_ns,
                         struct error *err)
{
    if (file->is_stdout)
        return check_stdout(&format_table[file->format], err);
    char *path = file_pattern_expand(file->pattern, getpid(), unix_ns, err);
    if (!path)
        return false;
    bool ok = check_path(arguments, path, err);
    free(path);
    return ok;
}

bool output_files_check(const struct arguments *arguments, int64_t unix_ns, struct error *err)
{
    for (size_t i = 0; i < arguments->options.file_count; i++)
        if (!check_output(arguments, &arguments->options.files[i], unix_ns, err))
            return false;
    return true;
}
