#include "cli/cmd/convert.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/control_socket.h"
#include "base/text.h"
#include "cli/attach/credentials.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"
#include "input/combine/request_profile.h"
#include "input/read.h"
#include "options/values.h"

#define GRACE_NS NS_PER_S     /* how long the child may go on after a signal; enough for most conversions */
#define SPARE_BYTES (1 << 20) /* for comments, which memlimit does not count */

/* What the child tells its parent. */
struct child_result {
    enum { WRITTEN, UNREADABLE, UNMATCHED, NO_READER, NOT_WRITTEN } status;
    struct error text; /* the cause of a failure, or else a warning */
};

bool conversion_init(struct conversion *conversion, int source, const struct arguments *request,
                     struct error *err)
{
    bool knows_memlimit = request->options.action == ACTION_START;
    *conversion = (struct conversion){
        .source = source,
        .memlimit_bytes = knows_memlimit ? request->options.memlimit_bytes : MAX_MEMLIMIT_BYTES,
        .top = request->options.top,
        .slower_than_ns = request->slower_than_ns,
        .stops_on_signal = !request->program, /* a JVM that we launched must get the signals */
    };
    struct stat file;
    if (fstat(source, &file) != 0)
        return fail_errno(err, "cannot read the profile that the JVM sent");
    if ((size_t)file.st_size > conversion->memlimit_bytes + SPARE_BYTES)
        return fail(err, "the JVM sent %lld MB, which is more than memlimit allows; it is no profile",
                    (long long)file.st_size >> 20);
    /* A hole in a sparse file costs its sender no memory, but would cost us memory or disk space. */
    off_t hole = lseek(source, 0, SEEK_HOLE);
    if (hole >= 0 && hole < file.st_size)
        return fail(err, "the JVM sent a sparse file; it is no profile");
    return true;
}

/* The command often shares a container with the JVM. If memory runs out, the kernel should kill the child. */
static void prefer_oom_kill(void)
{
    /* After a change of user, as in serve, our files in /proc are root's unless we are dumpable (proc(5)). */
    bool is_locked_out = geteuid() != 0 && prctl(PR_GET_DUMPABLE) != 1;
    if (is_locked_out)
        prctl(PR_SET_DUMPABLE, 1);
    int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (is_locked_out)
        prctl(PR_SET_DUMPABLE, 0);
    if (file >= 0)
        dprintf(file, "1000");
    close_file(&file);
}

static struct child_result read_and_write(const struct conversion *conversion, enum format format, int out)
{
    struct child_result result = {.status = WRITTEN};
    struct profile *profile =
        profile_read_compact(conversion->source, conversion->memlimit_bytes, &result.text);
    if (!profile) {
        result.status = UNREADABLE;
        return result;
    }
    if (conversion->slower_than_ns > 0) {
        bool is_narrowed = profile_narrow_to_requests(&profile, conversion->slower_than_ns, &result.text);
        if (*result.text.message) {
            result.status = is_narrowed ? UNMATCHED : UNREADABLE;
            profile_free(profile);
            return result;
        }
    }
    profile_set_top(profile, conversion->top);
    const char *warning = NULL;
    if (!profile_print_fd(out, profile, format, conversion->terminal, &warning)) {
        result.status = errno == EPIPE ? NO_READER : NOT_WRITTEN;
        fail(&result.text, "%s", strerror(errno));
    } else if (warning) {
        fail(&result.text, "the profile is %s", warning);
    }
    profile_free(profile);
    return result;
}

static _Noreturn void run_child(const struct conversion *conversion, enum format format, int out,
                                int result_pipe)
{
    prefer_oom_kill();
    give_up_root();                   /* the JVM's user chooses the bytes that are parsed here */
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* after the change of user, which clears it */
    struct child_result result = read_and_write(conversion, format, out);
    _exit(write(result_pipe, &result, sizeof result) == sizeof result ? STATUS_OK : STATUS_FAILED);
}

/* Waits for the child's result. Returns false if a signal came and the child did not finish within GRACE_NS.
 */
static bool await_result(int result_pipe)
{
    int64_t deadline_ns = INT64_MAX;
    while (monotonic_ns() < deadline_ns) {
        struct wakeup wake = wait_for(result_pipe, -1, deadline_ns);
        if (wake.file == result_pipe)
            return true;
        if (wake.signal && !wake.is_repeat)
            deadline_ns = earlier_of(deadline_ns, monotonic_ns() + GRACE_NS);
    }
    return false;
}

static struct child_result collect_child(struct conversion *conversion, pid_t child, int result_pipe)
{
    struct child_result result = {.status = UNREADABLE};
    if (conversion->stops_on_signal && !await_result(result_pipe)) {
        kill(child, SIGKILL);
        conversion->was_interrupted = true;
        result.status = NOT_WRITTEN;
        fail(&result.text, "interrupted");
    } else if (read(result_pipe, &result, sizeof result) != sizeof result) {
        fail(&result.text, "the process that converts the profile was killed, perhaps for want of memory");
    }
    waitpid(child, NULL, 0);
    return result;
}

bool convert(struct conversion *conversion, enum format format, int out, struct error *err)
{
    int result_pipe[2];
    if (pipe2(result_pipe, O_CLOEXEC) != 0)
        return fail_errno(err, "cannot make a pipe");
    pid_t child = fork();
    if (child == 0)
        run_child(conversion, format, out, result_pipe[1]);
    close_file(&result_pipe[1]);
    if (child < 0) {
        close_file(&result_pipe[0]);
        return fail_errno(err, "cannot start a process to convert the profile");
    }
    struct child_result result = collect_child(conversion, child, result_pipe[0]);
    close_file(&result_pipe[0]);
    conversion->is_unreadable = result.status == UNREADABLE;
    conversion->is_unmatched = result.status == UNMATCHED;
    conversion->lost_reader = result.status == NO_READER;
    if (conversion->is_unmatched)
        conversion->warning = result.text;
    if (result.status != WRITTEN)
        return fail(err, "%s", result.text.message);
    if (*result.text.message)
        conversion->warning = result.text;
    return true;
}

char *convert_to_summary(struct conversion *conversion, struct error *err)
{
    int file = sealed_file_new();
    if (!convert(conversion, FORMAT_SUMMARY, file, err)) {
        close_file(&file);
        return NULL;
    }
    lseek(file, 0, SEEK_SET);
    size_t length;
    char *bytes = read_and_close(file, &length);
    if (!bytes) {
        fail(err, "it is too long; use a smaller --top");
        return NULL;
    }
    char *text = text_printable_styled(xcheck(text_from_java(bytes, length)));
    free(bytes);
    return text;
}
