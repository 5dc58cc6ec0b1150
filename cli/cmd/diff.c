/* `wallprof diff`: what grew and shrank between two profiles. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/control_socket.h"
#include "base/log.h"
#include "cli/cmd/selection.h"
#include "cli/util/util.h"
#include "options/syntax.h"
#include "output/format.h"
#include "output/html/html.h"
#include "output/stream.h"

/* The files to write. The text goes to stdout in any case. */
struct files {
    char *paths[MAX_FILES];
    enum format formats[MAX_FILES];
    size_t count;
};

static bool check_usage(const struct arguments *arguments, struct error *err)
{
    if (arguments->operand_count != SIDES)
        return fail(err, "diff needs two files, as in `wallprof diff before.pb.gz after.pb.gz`");
    if (strcmp(arguments->operands[BEFORE], "-") == 0 && strcmp(arguments->operands[AFTER], "-") == 0)
        return fail(err, "only one of the two files can be -, since stdin can be read only once");
    return !arguments_switch(arguments, "all") || !arguments_switch(arguments, "busy") ||
           fail(err, "--all counts idle time, and --busy leaves it out; give one of them");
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
    bool good =
        parse_count(strsep(&rest, ","), &sides[BEFORE].requests) && parse_count(rest, &sides[AFTER].requests);
    free(list);
    return good ||
           fail(err,
                "--per %.200s is not two whole numbers from 1 to 10^12; give the requests served during "
                "each recording, as in --per 1200,3400",
                value);
}

static bool read_files(const struct arguments *arguments, struct files *files, struct error *err)
{
    const char *pattern;
    for (size_t i = 0; (pattern = arguments_nth(arguments, "file", i)); i++) {
        enum format format;
        if (strcmp(pattern, "-") == 0)
            continue;
        if (files->count == MAX_FILES)
            return fail(err, "-o may be given %d times at most", MAX_FILES);
        if (!format_of_path(pattern, &format) || (format != FORMAT_HTML && format != FORMAT_SUMMARY))
            return fail(err,
                        "a comparison cannot be written as %.800s; name a file that ends in .html or .txt",
                        pattern);
        files->formats[files->count] = format;
        files->paths[files->count] = profile_file_path(pattern, clock_ns(CLOCK_REALTIME), err);
        if (!files->paths[files->count++])
            return false;
    }
    return true;
}

static bool write_file(const struct diff *diff, const char *text, const char *path, enum format format,
                       struct error *err)
{
    int memory = sealed_file_new();
    gzFile out = memory >= 0 ? gzdopen(dup(memory), "wbT") : NULL;
    bool filled =
        out && (format == FORMAT_HTML ? html_write_diff(diff, out) : put_bytes(out, text, strlen(text)));
    filled = out && gzclose_w(out) == Z_OK && filled;
    bool written = filled ? atomic_file_copy(memory, path, err) : fail_errno(err, "cannot write %s", path);
    close_file(&memory);
    return written;
}

static int show(const struct comparison *comparison, const struct files *files)
{
    struct diff diff;
    struct error err;
    char *text = xcheck(diff_find(&diff, comparison) ? diff_text(&diff) : NULL);
    int status = STATUS_OK;
    for (size_t i = 0; i < files->count; i++) {
        if (write_file(&diff, text, files->paths[i], files->formats[i], &err))
            log_message("wrote %s", files->paths[i]);
        else
            status = report_error(STATUS_FAILED, &err);
    }
    fputs(text, stdout);
    free(text);
    diff_clear(&diff);
    return status;
}

/* A filter that matches on one side alone shows a pool that came or went. Returns the exit code. */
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

static int compare(const struct arguments *arguments, struct comparison *comparison,
                   const struct files *files)
{
    struct error err;
    for (size_t i = 0; i < files->count; i++)
        if (!selection_check_output(arguments, files->paths[i], &err))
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
        status = show(comparison, files);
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
    struct files files = {0};
    bool understood = check_usage(arguments, &err) &&
                      read_requests(arguments_value(arguments, "per"), comparison.sides, &err) &&
                      read_files(arguments, &files, &err);
    int status = understood ? compare(arguments, &comparison, &files) : report_error(STATUS_USAGE, &err);
    for (size_t i = 0; i < files.count; i++)
        free(files.paths[i]);
    return status;
}

/* clang-format off */
static const struct option_spec flags[] = {
    {"per", 0, VALUE_WORD, "N,M", .default_help = "average threads",
     .help = "Give time per request: N were served during BEFORE, and M during AFTER."},
    {"all", 0, VALUE_SWITCH, .default_value = "off",
     .help = "Count idle time as well as busy time."},
    {"file", 'o', VALUE_PATH, "PATH", .default_help = "only the text, on stdout", .repeats = true,
     .help = "Also write a differential flame graph (.html) or the text (.txt). May be repeated."},
    {0},
};

const struct command diff_command = {
    "diff", "BEFORE AFTER [OPTION]...", "Show what grew and shrank between two profiles, by pool and by cause.",
    "Each is a file as for report, and the options that narrow apply to both. Examples:\n"
    "  wallprof diff before.pb.gz after.pb.gz\n"
    "  wallprof diff before.pb.gz after.pb.gz --per 1200,3400 -o fix.html\n",
    run_diff, .flags = flags, .shared_flags = selection_flags};
/* clang-format on */
