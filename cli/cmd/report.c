#include "cli/cmd/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/cmd/output_files.h"
#include "cli/cmd/selection.h"
#include "cli/util/util.h"
#include "options/values.h"
#include "output/atomic_file.h"

static bool read_outputs(struct arguments *arguments, struct error *err)
{
    const char *format_name = arguments_value(arguments, "format");
    enum format format = FORMAT_SUMMARY;
    if (format_name && !parse_format("format", format_name, &format, err))
        return false;
    if (!arguments_value(arguments, "file"))
        return output_files_add(arguments, "-", &format, err);
    const char *pattern;
    for (size_t i = 0; (pattern = arguments_nth(arguments, "file", i)); i++)
        if (!output_files_add(arguments, pattern, format_name ? &format : NULL, err))
            return false;
    return true;
}

static bool check_operands(const struct arguments *arguments, struct error *err)
{
    size_t from_stdin = 0;
    for (size_t i = 0; i < arguments->operand_count; i++)
        from_stdin += strcmp(arguments->operands[i], "-") == 0;
    if (from_stdin > 1)
        return fail(err, "- is given twice, and stdin can be read only once");
    if (arguments->operand_count == 0)
        return fail(err, "report needs a file, as in `wallprof report app.pb.gz`, or - for stdin");
    return true;
}

static bool write_file(const struct profile *profile, const struct file_option *file, int64_t unix_ns,
                       const char **warning, struct error *err)
{
    char *path = xcheck(file_pattern_expand(file->pattern, getpid(), unix_ns, err));
    path = xcheck(file_path_avoid_replacing(file->pattern, path, err));
    bool written = atomic_file_write_profile(profile, path, file->format, warning, err);
    if (written)
        log_message("wrote %s", path);
    free(path);
    return written;
}

static bool write_output(const struct profile *profile, const struct file_option *file, int64_t unix_ns,
                         struct error *err)
{
    const char *warning = NULL;
    if (file->is_stdout) {
        if (!profile_print_fd(STDOUT_FILENO, profile, file->format, terminal_of_file(STDOUT_FILENO),
                              &warning))
            return fail_errno(err, "cannot write to stdout");
    } else if (!write_file(profile, file, unix_ns, &warning, err)) {
        return false;
    }
    if (warning)
        log_message("warning: the profile is %s", warning);
    return true;
}

static int write_outputs(const struct profile *profile, const struct options *options, int64_t unix_ns)
{
    struct error err;
    int status = STATUS_OK;
    for (size_t i = 0; i < options->file_count; i++)
        if (!write_output(profile, &options->files[i], unix_ns, &err))
            status = report_error(STATUS_FAILED, &err);
    return status;
}

static int run_report(struct arguments *arguments)
{
    struct error err;
    if (!check_operands(arguments, &err) || !read_outputs(arguments, &err) ||
        !output_files_read_top(arguments, &err))
        return report_error(STATUS_USAGE, &err);
    int64_t unix_ns = clock_ns(CLOCK_REALTIME);
    if (!output_files_check(arguments, unix_ns, &err))
        return report_error(STATUS_FAILED, &err);

    const struct file_option *to_stdout = arguments_stdout_file(arguments);
    bool summary_shows_notes = to_stdout && to_stdout->format == FORMAT_SUMMARY;
    struct profile *profile;
    int status = selection_load(arguments, arguments->operands, arguments->operand_count,
                                !summary_shows_notes, &profile, &err);
    if (status == STATUS_OK) {
        profile_set_top(profile, arguments->options.top);
        status = write_outputs(profile, &arguments->options, unix_ns);
    } else {
        report_error(status, &err);
    }
    profile_free(profile);
    return status;
}

/* clang-format off */
static const struct option_spec flags[] = {
    {.name = "file", .short_flag = 'o', .kind = VALUE_PATH, .placeholder = "PATH",
     .default_help = "the summary, on stdout", .repeats = true,
     .help = "Where the result goes; %t is the time, and - stdout. May be repeated."},
    {.name = "format", .kind = VALUE_TEXT, .placeholder = "FORMAT", .default_help = "by the file's ending",
     .help = "Write pprof, collapsed, html, summary, json or trace, whatever the file is called."},
    {.name = "top", .kind = VALUE_TEXT, .placeholder = "N", .default_help = TOP_DEFAULT_HELP, .help = TOP_HELP},
    {0},
};

const struct command report_command = {
    .name = "report", .operands = "FILE... [OPTION]...",
    .summary = "Merge and narrow profiles, and write them in any format.",
    .details =
    "FILE is pprof, or collapsed stacks from any tool; - is stdin. Examples:\n"
    "  wallprof report app.pb.gz\n"
    "  wallprof report app.pb.gz --from 12s --to 14s --state blocked -o stall.html\n"
    "  wallprof report host-*.pb.gz --filter exec --busy -o fleet.pb.gz\n"
    "  wallprof report other.collapsed -i 50ms -d 60s\n",
    .run = run_report, .reads_files = true, .flags = flags, .shared_flags = selection_flags};
/* clang-format on */
