#include "cli/cmd/save_profile.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/cmd/convert.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"
#include "output/atomic_file.h"

static bool can_convert(const struct conversion *conversion)
{
    return !conversion->is_unreadable && !conversion->is_unmatched && !conversion->was_interrupted;
}

struct converted_output {
    struct conversion *conversion;
    enum format format;
};

static bool write_converted(void *context, int file, struct error *err)
{
    struct converted_output *output = context;
    return convert(output->conversion, output->format, file, err);
}

static bool write_compact(void *context, int file, struct error *err)
{
    struct converted_output *output = context;
    if (!copy_fd(file, output->conversion->source))
        return fail(err, "%s", strerror(errno));
    return true;
}

/* Writes a new file in $TMPDIR or /tmp. Returns its path, for the caller to free, or NULL with err set. */
static char *write_temporary(struct converted_output *output, bool (*writer)(void *, int, struct error *),
                             struct error *err)
{
    const char *folder = getenv("TMPDIR");
    const char *ending = format_table[output->format].endings[0];
    char *path = text_new("%s/wallprof-XXXXXX%s", folder && *folder ? folder : "/tmp", ending);
    int file = mkostemps(path, (int)strlen(ending), O_CLOEXEC);
    if (file < 0) {
        fail_errno(err, "cannot write %s", path);
        free(path);
        return NULL;
    }
    bool written = writer(output, file, err);
    close_file(&file);
    if (written)
        return path;
    unlink(path);
    free(path);
    return NULL;
}

/* Saves an output that could not be written in a temporary file. The agent has freed the recording, so our
 * copy is the only one. Returns false if that fails too. */
static bool rescue_converted(struct converted_output *output)
{
    if (!can_convert(output->conversion))
        return false;
    struct error ignored;
    char *path = write_temporary(output, write_converted, &ignored);
    if (!path)
        return false;
    log_message("saved the profile as %s instead", path);
    free(path);
    return true;
}

/* The last resort: saves the compact profile as it is, which needs no conversion and little disk space. */
static void rescue_compact(struct conversion *conversion)
{
    struct error err;
    char *path = write_temporary(&(struct converted_output){conversion, FORMAT_PPROF}, write_compact, &err);
    if (path)
        log_message("saved the recording as %s instead; convert it with `wallprof report`", path);
    else
        log_message("error: the recording could not be saved elsewhere either: %s", err.message);
    free(path);
}

static bool write_file(struct converted_output *output, const char *pattern, pid_t pid, int64_t unix_ns,
                       struct error *err)
{
    char *path = file_pattern_expand(pattern, pid, unix_ns, err);
    path = file_path_avoid_replacing(pattern, path, err);
    if (!path)
        return false;
    bool written = atomic_file_write(path, write_converted, output, err);
    if (written)
        log_message("wrote %s", path);
    free(path);
    return written;
}

static bool write_stdout(struct converted_output *output, bool has_launched, struct error *err)
{
    struct error cause;
    output->conversion->terminal = terminal_of_file(STDOUT_FILENO);
    bool written = write_converted(output, STDOUT_FILENO, &cause);
    output->conversion->terminal = NO_TERMINAL;
    dup2(STDERR_FILENO, STDOUT_FILENO); /* the reader sees the end now, though a launched JVM may run on */
    if (output->conversion->lost_reader && !has_launched) { /* as in `| head` */
        signals_unblock();
        raise(SIGPIPE);
    }
    if (!written)
        return fail(err, "cannot write the profile to stdout: %.900s", cause.message);
    return true;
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
        struct converted_output output = {conversion, order[i]->format};
        bool written;
        if (order[i]->is_stdout)
            written = write_stdout(&output, arguments->program != NULL, &err);
        else
            written = write_file(&output, order[i]->pattern, pid, unix_ns, &err);
        if (written)
            continue;
        report_error(STATUS_FAILED, conversion->is_unmatched ? &conversion->warning : &err);
        all_written = false;
        if (!rescue_converted(&output))
            all_saved = false;
    }
    bool jvm_has_recording = arguments->options.action == ACTION_DUMP;
    if (!all_saved && !(conversion->is_unmatched && jvm_has_recording))
        rescue_compact(conversion);
    return all_written;
}

/* The summary goes to stdout, unless an output does. A launched JVM owns stdout, so its summary goes to
 * stderr. It is then left out only if the output on stdout is a summary too. */
static bool shows_summary(const struct arguments *arguments)
{
    if (!arguments->command->launches)
        return false;
    const struct file_option *to_stdout = arguments_stdout_file(arguments);
    if (!to_stdout)
        return true;
    return arguments->program && to_stdout->format != FORMAT_SUMMARY;
}

/* A failure here does not change the exit code, because the user asked only for the files. */
static void show_summary(struct conversion *conversion, int out)
{
    struct error err;
    conversion->terminal = terminal_of_file(out);
    char *text = convert_to_summary(conversion, &err);
    if (!text) {
        log_message("cannot print the summary: %s", err.message);
        return;
    }
    if (dprintf(out, "%s", text) < 0 && errno != EPIPE)
        log_message("cannot print the summary: %s", strerror(errno));
    free(text);
}

int save_profile(const struct arguments *arguments, const struct session *session)
{
    if (session->file < 0 || (session->flags & ANSWER_UNMATCHED))
        return STATUS_OK; /* an empty profile must not replace an earlier one */
    struct error err;
    struct conversion conversion;
    if (!conversion_init(&conversion, session->file, arguments, &err))
        return report_error(STATUS_FAILED, &err);
    bool written = write_files(arguments, &conversion, session->jvm.pid);
    if (conversion.is_unmatched)
        return STATUS_UNMATCHED;
    if (*conversion.warning.message && arguments->reply)
        fprintf(arguments->reply, "%s\n", conversion.warning.message);
    else if (*conversion.warning.message)
        log_message("%s", conversion.warning.message);
    if (shows_summary(arguments) && can_convert(&conversion))
        show_summary(&conversion, arguments->program ? STDERR_FILENO : STDOUT_FILENO);
    return written ? STATUS_OK : STATUS_FAILED;
}
