#include "cli/cmd/diff.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/cmd/output_files.h"
#include "cli/cmd/selection.h"
#include "cli/util/util.h"
#include "options/syntax.h"
#include "options/values.h"
#include "output/atomic_file.h"
#include "output/html/html.h"
#include "output/json/diff_json.h"
#include "output/stream.h"
#include "output/text/diff_text.h"

static bool check_usage(const struct arguments *arguments, struct error *err)
{
    if (arguments->operand_count != SIDES)
        return fail(err, "diff needs two files, as in `wallprof diff before.pb.gz after.pb.gz`");
    if (strcmp(arguments->operands[BEFORE], "-") == 0 && strcmp(arguments->operands[AFTER], "-") == 0)
        return fail(err, "only one of the two files can be -, since stdin can be read only once");
    if (arguments_switch(arguments, "all") && arguments_switch(arguments, "busy"))
        return fail(err, "--all counts idle time, and --busy leaves it out; give one of them");
    return true;
}

static bool parse_count(const char *text, int64_t *count)
{
    static const struct unit bare[] = {{"", 1}, {0}};
    uint64_t amount = 0;
    if (!text || strchr(text, '.') || !parse_amount(text, bare, &amount) || amount > MOST_REQUESTS)
        return false;
    *count = (int64_t)amount;
    return amount > 0;
}

static bool read_requests(const char *value, struct compared sides[SIDES], struct error *err)
{
    if (!value)
        return true;
    char *list = xcheck(strdup(value));
    char *rest = list;
    bool ok =
        parse_count(strsep(&rest, ","), &sides[BEFORE].requests) && parse_count(rest, &sides[AFTER].requests);
    free(list);
    if (!ok)
        return fail(err,
                    "--per %.200s is not two whole numbers from 1 to 10^12; give the requests served during "
                    "each recording, as in --per 1200,3400",
                    value);
    return true;
}

static bool is_format_of_diff(enum format format)
{
    return format == FORMAT_SUMMARY || format == FORMAT_JSON || format == FORMAT_HTML;
}

/* format is NULL unless --format is given. */
static bool read_output(struct arguments *arguments, const char *pattern, const enum format *format,
                        struct error *err)
{
    enum format own_format = format ? *format : FORMAT_SUMMARY;
    bool needs_ending = !format && strcmp(pattern, "-") != 0;
    if (needs_ending && !(format_of_path(pattern, &own_format) && is_format_of_diff(own_format)))
        return fail(err,
                    "a comparison cannot be written as %.800s; name a file that ends in .html, .txt or .json",
                    pattern);
    if (strcmp(pattern, "-") == 0 && !format) /* the text goes to stdout in any case */
        return true;
    return output_files_add(arguments, pattern, format, err);
}

static bool read_outputs(struct arguments *arguments, struct error *err)
{
    const char *format_name = arguments_value(arguments, "format");
    enum format format = FORMAT_SUMMARY;
    struct error ignored;
    if (format_name &&
        !(parse_format("--format", format_name, &format, &ignored) && is_format_of_diff(format)))
        return fail(err, "a comparison cannot be written as %.200s; give --format summary, json or html",
                    format_name);
    if (!arguments_value(arguments, "file"))
        return output_files_add(arguments, "-", &format, err);
    const char *pattern;
    for (size_t i = 0; (pattern = arguments_nth(arguments, "file", i)); i++)
        if (!read_output(arguments, pattern, format_name ? &format : NULL, err))
            return false;
    return true;
}

struct diff_output {
    const struct diff *diff;
    enum format format;
    struct terminal terminal;
};

static bool put_diff(const struct diff_output *output, gzFile out)
{
    if (output->format == FORMAT_HTML)
        return html_write_diff(output->diff, out);
    if (output->format == FORMAT_JSON)
        return diff_json_write(output->diff, out);
    char *text = xcheck(diff_text_for(output->diff, output->terminal));
    bool written = put_bytes(out, text, strlen(text));
    free(text);
    return written;
}

/* A writer for atomic_file_write. */
static bool write_diff(void *context, int file, struct error *err)
{
    gzFile out = gzdopen(dup(file), "wbT"); /* with T, zlib only buffers */
    if (!out)
        return fail(err, "%s", strerror(errno));
    bool written = put_diff(context, out);
    if (!written)
        fail(err, "%s", strerror(errno));
    if (gzclose_w(out) != Z_OK && written)
        return fail(err, "%s", strerror(errno));
    return written;
}

static bool write_file(const struct diff *diff, const struct file_option *file, int64_t unix_ns,
                       struct error *err)
{
    char *path = xcheck(file_pattern_expand(file->pattern, getpid(), unix_ns, err));
    path = xcheck(file_path_avoid_replacing(file->pattern, path, err));
    bool written =
        atomic_file_write(path, write_diff, &(struct diff_output){.diff = diff, .format = file->format}, err);
    if (written)
        log_message("wrote %s", path);
    free(path);
    return written;
}

/* Stdout gets the text, unless another format was asked for there. */
static bool write_stdout(const struct diff *diff, const struct file_option *file, struct error *err)
{
    struct diff_output output = {.diff = diff,
                                 .format = file ? file->format : FORMAT_SUMMARY,
                                 .terminal = terminal_of_file(STDOUT_FILENO)};
    struct error cause;
    if (!write_diff(&output, STDOUT_FILENO, &cause))
        return fail(err, "cannot write to stdout: %.900s", cause.message);
    return true;
}

static int write_outputs(const struct comparison *comparison, const struct arguments *arguments,
                         int64_t unix_ns)
{
    const struct options *options = &arguments->options;
    struct diff diff;
    struct error err;
    xcheck(diff_find(&diff, comparison) ? &diff : NULL);
    int status = STATUS_OK;
    for (size_t i = 0; i < options->file_count; i++)
        if (!options->files[i].is_stdout && !write_file(&diff, &options->files[i], unix_ns, &err))
            status = report_error(STATUS_FAILED, &err);
    if (!write_stdout(&diff, arguments_stdout_file(arguments), &err))
        status = report_error(STATUS_FAILED, &err);
    diff_clear(&diff);
    return status;
}

/* Reads both profiles, and returns the exit code. A filter that matches on only one side is just a warning,
 * because it shows a pool that appeared or disappeared. */
static int load(const struct arguments *arguments, struct profile *profiles[SIDES], char *const names[SIDES])
{
    struct error errors[SIDES];
    bool matched[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        int status =
            selection_load(arguments, &arguments->operands[side], 1, false, &profiles[side], &errors[side]);
        if (!profiles[side])
            return report_error(status, &errors[side]);
        matched[side] = status == STATUS_OK;
    }
    bool any = matched[BEFORE] || matched[AFTER];
    for (enum side side = BEFORE; side < SIDES; side++)
        if (!matched[side])
            log_message("%s: %s: %s", any ? "warning" : "error", names[side], errors[side].message);
    return any ? STATUS_OK : STATUS_UNMATCHED;
}

static int compare(const struct arguments *arguments, struct comparison *comparison)
{
    struct error err;
    int64_t unix_ns = clock_ns(CLOCK_REALTIME);
    if (!output_files_check(arguments, unix_ns, &err))
        return report_error(STATUS_FAILED, &err);
    struct profile *profiles[SIDES] = {0};
    char *names[SIDES] = {text_for_terminal(arguments->operands[BEFORE]),
                          text_for_terminal(arguments->operands[AFTER])};
    int status = load(arguments, profiles, names);
    for (enum side side = BEFORE; side < SIDES; side++) {
        comparison->sides[side].profile = profiles[side];
        comparison->sides[side].name = names[side];
    }
    if (status == STATUS_OK)
        status = write_outputs(comparison, arguments, unix_ns);
    for (enum side side = BEFORE; side < SIDES; side++) {
        profile_free(profiles[side]);
        free(names[side]);
    }
    return status;
}

static int run_diff(struct arguments *arguments)
{
    struct error err;
    struct comparison comparison = {.with_idle = arguments_switch(arguments, "all")};
    if (!check_usage(arguments, &err))
        return report_error(STATUS_USAGE, &err);
    if (!read_requests(arguments_value(arguments, "per"), comparison.sides, &err))
        return report_error(STATUS_USAGE, &err);
    if (!read_outputs(arguments, &err) || !output_files_read_top(arguments, &err))
        return report_error(STATUS_USAGE, &err);
    comparison.top = arguments->options.top;
    return compare(arguments, &comparison);
}

/* clang-format off */
static const struct option_spec flags[] = {
    {.name = "per", .kind = VALUE_TEXT, .placeholder = "N,M", .default_help = "average threads",
     .help = "Give time per request: N were served during BEFORE, and M during AFTER."},
    {.name = "all", .kind = VALUE_SWITCH, .default_value = "off",
     .help = "Count idle time as well as busy time."},
    {.name = "file", .short_flag = 'o', .kind = VALUE_PATH, .placeholder = "PATH",
     .default_help = "only the text, on stdout", .repeats = true,
     .help = "Also write a differential flame graph (.html), the text (.txt) or JSON (.json). May be repeated."},
    {.name = "format", .kind = VALUE_TEXT, .placeholder = "FORMAT", .default_help = "by the file's ending",
     .help = "Write summary, json or html: to each file, or without -o to stdout."},
    {.name = "top", .kind = VALUE_TEXT, .placeholder = "N", .default_help = TOP_DEFAULT_HELP, .help = TOP_HELP},
    {0},
};

const struct command diff_command = {
    .name = "diff", .operands = "BEFORE AFTER [OPTION]...",
    .summary = "Show what grew and shrank between two profiles, by pool and by cause.",
    .details =
    "Each is a file as for report, and the options that narrow apply to both. Examples:\n"
    "  wallprof diff before.pb.gz after.pb.gz\n"
    "  wallprof diff before.pb.gz after.pb.gz --per 1200,3400 -o fix.html\n",
    .run = run_diff, .reads_files = true, .flags = flags, .shared_flags = selection_flags};
/* clang-format on */
