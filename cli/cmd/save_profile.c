#include "cli/cmd/save_profile.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/cmd/convert.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"
#include "output/atomic_file.h"

static bool can_convert(const struct conversion *conversion)
{
    return !conversion->is_unreadable && !conversion->was_interrupted;
}

struct output {
    struct conversion *conversion;
    enum format format;
};

static bool write_converted(void *context, int file, struct error *err)
{
    struct output *output = context;
    return convert(output->conversion, output->format, file, err);
}

static bool write_compact(void *context, int file, struct error *err)
{
    struct output *output = context;
    return copy_fd(file, output->conversion->source) || fail(err, "%s", strerror(errno));
}

/* Writes a new file in $TMPDIR or /tmp. Returns its path, for the caller to free, or NULL with err set. */
static char *write_spare(struct output *output, bool (*writer)(void *, int, struct error *),
                         struct error *err)
{
    const char *folder = getenv("TMPDIR");
    const char *ending = format_table[output->format].endings[0];
    char *path = text_new("%s/wallprof-XXXXXX%s", folder && *folder ? folder : "/tmp", ending);
    int file = mkostemps(path, (int)strlen(ending), O_CLOEXEC);
    bool written = file >= 0 ? writer(output, file, err) : fail_errno(err, "cannot write %s", path);
    if (file >= 0 && !written)
        unlink(path);
    close_file(&file);
    if (written)
        return path;
    free(path);
    return NULL;
}

/* The agent has let go of the recording, so our copy is the only one. False if it is still not saved. */
static bool rescue_converted(struct output *output)
{
    struct error ignored;
    char *path = can_convert(output->conversion) ? write_spare(output, write_converted, &ignored) : NULL;
    if (!path)
        return false;
    log_message("saved the profile as %s instead", path);
    free(path);
    return true;
}

/* The last resort, which needs no conversion and little room. */
static void rescue_compact(struct conversion *conversion)
{
    struct error err;
    char *path = write_spare(&(struct output){conversion, FORMAT_PPROF}, write_compact, &err);
    if (path)
        log_message("saved the recording as %s instead; convert it with `wallprof report`", path);
    else
        log_message("error: the recording could not be saved elsewhere either: %s", err.message);
    free(path);
}

static bool write_file(struct output *output, const char *pattern, pid_t pid, int64_t unix_ns,
                       struct error *err)
{
    char *path = file_pattern_expand(pattern, pid, unix_ns, err);
    bool written = path && atomic_file_write(path, write_converted, output, err);
    if (written)
        log_message("wrote %s", path);
    free(path);
    return written;
}

static bool write_stdout(struct output *output, bool has_launched, struct error *err)
{
    struct error cause;
    bool written = write_converted(output, STDOUT_FILENO, &cause);
    dup2(STDERR_FILENO, STDOUT_FILENO); /* the reader sees the end now, though a launched JVM may run on */
    if (output->conversion->lost_reader && !has_launched) { /* as in `| head` */
        signals_release();
        raise(SIGPIPE);
    }
    return written || fail(err, "cannot write the profile to stdout: %.900s", cause.message);
}

/* Stdout comes last, since its reader can keep us waiting. */
static bool write_files(const struct arguments *arguments, struct conversion *conversion, pid_t pid)
{
    const struct file_option *order[MAX_FILES];
    const struct file_option *to_stdout = arguments_stdout_file(arguments);
    size_t count = 0;
    for (size_t i = 0; i < arguments->options.file_count; i++)
        if (!arguments->options.files[i].is_stdout)
            order[count++] = &arguments->options.files[i];
    if (to_stdout)
        order[count++] = to_stdout;

    int64_t unix_ns = clock_ns(CLOCK_REALTIME);
    bool all_written = true;
    bool all_saved = true;
    for (size_t i = 0; i < count && can_convert(conversion); i++) {
        struct error err;
        struct output output = {conversion, order[i]->format};
        if (order[i] == to_stdout ? write_stdout(&output, arguments->program != NULL, &err)
                                  : write_file(&output, order[i]->pattern, pid, unix_ns, &err))
            continue;
        report_error(STATUS_FAILED, &err);
        all_written = false;
        if (!rescue_converted(&output))
            all_saved = false;
    }
    if (!all_saved)
        rescue_compact(conversion);
    return all_written;
}

/* A JVM that was launched has stdout, so its summary goes to stderr, and can go with a file on stdout. */
static bool shows_summary(const struct arguments *arguments)
{
    if (!arguments->command->launches)
        return false;
    const struct file_option *to_stdout = arguments_stdout_file(arguments);
    if (!to_stdout)
        return true;
    return arguments->program && to_stdout->format != FORMAT_SUMMARY;
}

/* The files are what was asked for, so a failure here leaves the exit code alone. */
static void show_summary(struct conversion *conversion, int out)
{
    struct error err;
    int file = sealed_file_new();
    if (!convert(conversion, FORMAT_SUMMARY, file, &err)) {
        log_message("cannot print the summary: %s", err.message);
        close_file(&file);
        return;
    }
    char bytes[32 << 10]; /* twice a screen of the longest characters */
    ssize_t length = pread(file, bytes, sizeof bytes, 0);
    close_file(&file);
    if (length <= 0)
        return;
    char *text = text_printable_lines(xcheck(text_from_java(bytes, (size_t)length)));
    if (dprintf(out, "%s", text) < 0 && errno != EPIPE)
        log_message("cannot print the summary: %s", strerror(errno));
    free(text);
}

bool outputs_write(const struct arguments *arguments, const struct session *session)
{
    if (session->file < 0 || (session->flags & ANSWER_UNMATCHED))
        return true; /* an empty profile must not replace an earlier one */
    struct error err;
    struct conversion conversion;
    if (!conversion_init(&conversion, session->file, arguments, &err)) {
        report_error(STATUS_FAILED, &err);
        return false;
    }
    bool written = write_files(arguments, &conversion, session->jvm.pid);
    if (*conversion.warning.message && arguments->reply)
        fprintf(arguments->reply, "%s\n", conversion.warning.message);
    else if (*conversion.warning.message)
        log_message("%s", conversion.warning.message);
    if (shows_summary(arguments) && can_convert(&conversion))
        show_summary(&conversion, arguments->program ? STDERR_FILENO : STDOUT_FILENO);
    return written;
}
