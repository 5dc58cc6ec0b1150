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
#include "output/atomic_file.h"
#include "output/html/html.h"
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

static bool read_outputs(struct arguments *arguments, struct error *err)
{
    const char *pattern;
    for (size_t i = 0; (pattern = arguments_nth(arguments, "file", i)); i++) {
        if (strcmp(pattern, "-") == 0) /* the text goes to stdout in any case */
            continue;
        enum format format;
        if (!format_of_path(pattern, &format) || (format != FORMAT_HTML && format != FORMAT_SUMMARY))
            return fail(err,
                        "a comparison cannot be written as %.800s; name a file that ends in .html or .txt",
                        pattern);
        if (!output_files_add(arguments, pattern, NULL, err))
            return false;
    }
    return true;
}

struct diff_output {
    const struct diff *diff;
    const char *text;
    enum format format;
};

/* A writer for atomic_file_write. */
static bool write_diff(void *context, int file, struct error *err)
{
    const struct diff_output *output = context;
    gzFile out = gzdopen(dup(file), "wbT"); /* with T, zlib only buffers */
    if (!out)
        return fail(err, "%s", strerror(errno));
    bool written;
    if (output->format == FORMAT_HTML)
        written = html_write_diff(output->diff, out);
    else
        written = put_bytes(out, output->text, strlen(output->text));
    if (!written)
        fail(err, "%s", strerror(errno));
    if (gzclose_w(out) != Z_OK && written)
        return fail(err, "%s", strerror(errno));
    return written;
}

static int write_outputs(const struct comparison *comparison, const struct options *options, int64_t unix_ns)
{
    struct diff diff;
    struct error err;
    char *text = xcheck(diff_find(&diff, comparison) ? diff_text(&diff) : NULL);
    int status = STATUS_OK;
    for (size_t i = 0; i < options->file_count; i++) {
        struct diff_output output = {.diff = &diff, .text = text, .format = options->files[i].format};
        char *path = xcheck(file_pattern_expand(options->files[i].pattern, getpid(), unix_ns, &err));
        path = xcheck(file_path_avoid_replacing(options->files[i].pattern, path, &err));
        if (atomic_file_write(path, write_diff, &output, &err))
            log_message("wrote %s", path);
        else
            status = report_error(STATUS_FAILED, &err);
        free(path);
    }
    free(text);
    text = xcheck(diff_text_for(&diff, terminal_of_file(STDOUT_FILENO)));
    fputs(text, stdout);
    free(text);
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
        status = write_outputs(comparison, &arguments->options, unix_ns);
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
     .help = "Also write a differential flame graph (.html) or the text (.txt). May be repeated."},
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
