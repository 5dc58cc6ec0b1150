#include "cli/cmd/convert.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/attach/credentials.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"
#include "input/read.h"
#include "options/values.h"

#define GRACE_NS NS_PER_S     /* after a signal; most conversions finish in it */
#define SPARE_BYTES (1 << 20) /* for comments, which memlimit does not count */

/* What the child tells its parent. */
struct outcome {
    enum { WRITTEN, UNREADABLE, NO_READER, NOT_WRITTEN } result;
    struct error text; /* the cause of a failure, or else a warning */
};

bool conversion_init(struct conversion *conversion, int source, const struct arguments *request,
                     struct error *err)
{
    bool knows_memlimit = request->options.action == ACTION_START;
    *conversion = (struct conversion){
        .source = source,
        .memlimit_bytes = knows_memlimit ? request->options.memlimit_bytes : MAX_MEMLIMIT_BYTES,
        .stops_on_signal = !request->program, /* a JVM that we launched must get the signals */
    };
    struct stat file;
    if (fstat(source, &file) != 0)
        return fail_errno(err, "cannot read the profile that the JVM sent");
    if ((size_t)file.st_size > conversion->memlimit_bytes + SPARE_BYTES)
        return fail(err, "the JVM sent %lld MB, which is more than memlimit allows; it is no profile",
                    (long long)file.st_size >> 20);
    /* A hole costs its sender no memory, but would cost us memory or disk. */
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

static struct outcome read_and_write(const struct conversion *conversion, enum format format, int out)
{
    struct outcome outcome = {.result = WRITTEN};
    struct profile *profile =
        profile_read_compact(conversion->source, conversion->memlimit_bytes, &outcome.text);
    const char *warning = NULL;
    if (!profile) {
        outcome.result = UNREADABLE;
    } else if (!profile_write_fd(out, profile, format, &warning)) {
        outcome.result = errno == EPIPE ? NO_READER : NOT_WRITTEN;
        fail(&outcome.text, "%s", strerror(errno));
    } else if (warning) {
        fail(&outcome.text, "the profile is %s", warning);
    }
    profile_free(profile);
    return outcome;
}

static _Noreturn void run_child(const struct conversion *conversion, enum format format, int out, int report)
{
    prefer_oom_kill();
    give_up_root();                   /* the JVM's user chooses the bytes that are parsed here */
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* after the change of user, which clears it */
    struct outcome outcome = read_and_write(conversion, format, out);
    _exit(write(report, &outcome, sizeof outcome) == sizeof outcome ? STATUS_OK : STATUS_FAILED);
}

/* False if a signal came, and the child did not finish soon after it. */
static bool await_report(int report)
{
    int64_t deadline_ns = INT64_MAX;
    while (monotonic_ns() < deadline_ns) {
        struct wake wake = wait_for(report, -1, deadline_ns);
        if (wake.file == report)
            return true;
        if (wake.signal && !wake.is_repeat)
            deadline_ns = earlier_of(deadline_ns, monotonic_ns() + GRACE_NS);
    }
    return false;
}

static struct outcome collect_child(struct conversion *conversion, pid_t child, int report)
{
    struct outcome outcome = {.result = UNREADABLE};
    if (conversion->stops_on_signal && !await_report(report)) {
        kill(child, SIGKILL);
        conversion->was_interrupted = true;
        outcome.result = NOT_WRITTEN;
        fail(&outcome.text, "interrupted");
    } else if (read(report, &outcome, sizeof outcome) != sizeof outcome) {
        fail(&outcome.text, "the process that converts the profile was killed, perhaps for want of memory");
    }
    waitpid(child, NULL, 0);
    return outcome;
}

bool convert(struct conversion *conversion, enum format format, int out, struct error *err)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return fail_errno(err, "cannot make a pipe");
    pid_t child = fork();
    if (child == 0)
        run_child(conversion, format, out, report[1]);
    close_file(&report[1]);
    if (child < 0) {
        close_file(&report[0]);
        return fail_errno(err, "cannot start a process to convert the profile");
    }
    struct outcome outcome = collect_child(conversion, child, report[0]);
    close_file(&report[0]);
    conversion->is_unreadable = outcome.result == UNREADABLE;
    conversion->lost_reader = outcome.result == NO_READER;
    if (outcome.result != WRITTEN)
        return fail(err, "%s", outcome.text.message);
    if (*outcome.text.message)
        conversion->warning = outcome.text;
    return true;
}
