/* `wallprof report`: merges and narrows profiles, and writes them in any format. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/cmd/selection.h"
#include "cli/util/util.h"
#include "options/values.h"
#include "output/format.h"
#include "output/pprof/schema.h"

struct target {
    char *path; /* NULL for stdout */
    enum format format;
};

struct targets {
    struct target all[MAX_FILES];
    size_t count;
    bool has_stdout;
};

static bool add_target(struct targets *targets, const char *pattern, const char *format, struct error *err)
{
    bool is_stdout = strcmp(pattern, "-") == 0;
    if (targets->count == MAX_FILES)
        return fail(err, "-o may be given %d times at most", MAX_FILES);
    if (is_stdout && targets->has_stdout)
        return fail(err, "-o - is given twice; give it once");
    targets->has_stdout |= is_stdout;
    struct target *target = &targets->all[targets->count++];
    *target = (struct target){NULL, FORMAT_PPROF};
    if (format && !read_format(format, &target->format, err))
        return false;
    return is_stdout || ((format || read_format_from_ending(pattern, &target->format, err)) &&
                         (target->path = profile_file_path(pattern, clock_ns(CLOCK_REALTIME), err)));
}

static bool read_targets(const struct arguments *arguments, struct targets *targets, struct error *err)
{
    const char *format = arguments_value(arguments, "format");
    for (const char *pattern; (pattern = arguments_nth(arguments, "file", targets->count));)
        if (!add_target(targets, pattern, format, err))
            return false;
    return targets->count > 0 || add_target(targets, "-", format ? format : "summary", err);
}

static bool check_operands(const struct arguments *arguments, struct error *err)
{
    size_t from_stdin = 0;
    for (size_t i = 0; i < arguments->operand_count; i++)
        from_stdin += strcmp(arguments->operands[i], "-") == 0;
    if (from_stdin > 1)
        return fail(err, "- is given twice, and stdin can be read only once");
    return arguments->operand_count > 0 ||
           fail(err, "report needs a file, as in `wallprof report app.pb.gz`, or - for stdin");
}

static bool check_target(const struct arguments *arguments, const struct target *target, struct error *err)
{
    const struct format_spec *format = &format_table[target->format];
    if (!target->path)
        return !format->gzip || !isatty(STDOUT_FILENO) ||
               fail(err, "%s is binary, and stdout is a terminal; redirect it, or add --format collapsed",
                    format->name);
    return selection_check_output(arguments, target->path, err);
}

static bool write_target(const struct profile *profile, const struct target *target, struct error *err)
{
    if (target->path ? !atomic_file_write_profile(profile, target->path, target->format, err)
                     : !profile_write_fd(STDOUT_FILENO, profile, target->format))
        return target->path ? false : fail_errno(err, "cannot write to stdout");
    if (target->path)
        log_message("wrote %s", target->path);
    const char *excess = target->format == FORMAT_PPROF ? pprof_beyond_limits(profile) : NULL;
    if (excess)
        log_message("warning: the profile is %s", excess);
    return true;
}

static int report(const struct arguments *arguments, const struct targets *targets)
{
    struct error err;
    bool shows_notes = false;
    for (const struct target *target = targets->all; target < targets->all + targets->count; target++) {
        if (!check_target(arguments, target, &err))
            return report_error(STATUS_FAILED, &err);
        shows_notes |= !target->path && target->format == FORMAT_SUMMARY;
    }
    struct profile *profile;
    int status = selection_load(arguments, arguments->operands, arguments->operand_count, !shows_notes,
                                &profile, &err);
    if (status != STATUS_OK)
        report_error(status, &err);
    for (size_t i = 0, count = status == STATUS_OK ? targets->count : 0; i < count; i++)
        if (!write_target(profile, &targets->all[i], &err))
            status = report_error(STATUS_FAILED, &err);
    profile_free(profile);
    return status;
}

static int run_report(struct arguments *arguments)
{
    struct error err;
    struct targets targets = {0};
    int status = check_operands(arguments, &err) && read_targets(arguments, &targets, &err)
                     ? report(arguments, &targets)
                     : report_error(STATUS_USAGE, &err);
    for (size_t i = 0; i < targets.count; i++)
        free(targets.all[i].path);
    return status;
}

/* clang-format off */
static const struct option_spec flags[] = {
    {"file", 'o', VALUE_PATH, "PATH", .default_help = "the summary, on stdout", .repeats = true,
     .help = "Where the result goes; %t is the time, and - stdout. May be repeated."},
    {"format", 0, VALUE_WORD, "FORMAT", .default_help = "by the file's ending",
     .help = "Write pprof, collapsed, html or summary, whatever the file is called."},
    {0},
};

const struct command report_command = {
    "report", "FILE... [OPTION]...", "Merge and narrow profiles, and write them in any format.",
    "FILE is pprof, or collapsed stacks from any tool; - is stdin. Examples:\n"
    "  wallprof report app.pb.gz\n"
    "  wallprof report app.pb.gz --from 12s --to 14s --state blocked -o stall.html\n"
    "  wallprof report host-*.pb.gz --filter exec --busy -o fleet.pb.gz\n"
    "  wallprof report other.collapsed -i 50ms -d 60s\n",
    run_report, .flags = flags, .shared_flags = selection_flags};
/* clang-format on */
