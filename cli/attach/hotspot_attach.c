#include "cli/attach/hotspot_attach.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/control_socket.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/attach/rootfs.h"
#include "cli/attach/sigquit.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

/* The state of the handshake that starts a JVM's attach listener. A JVM that gets SIGQUIT starts its listener
 * if it has none and finds the trigger file /tmp/.attach_pidPID. Otherwise it prints a thread dump on the
 * application's stdout. To avoid that, only the command that holds the flock on the trigger file sends the
 * signal, and it sends it once. That command also writes a note into the file. If it times out during a long
 * GC pause, the note tells later commands that the signal is still pending. */
struct attach_handshake {
    const struct process *jvm;
    bool force;
    int tmp; /* HotSpot uses /tmp, whatever java.io.tmpdir says */
    char socket_name[32];
    char trigger_name[32];
    int trigger;
    bool locked;
    bool signalled;         /* SIGQUIT was sent, by this command or by an earlier one */
    bool signalled_earlier; /* an earlier command sent it */
    bool queue_is_full;     /* the listener runs, and a few callers wait for it already */
    bool socket_refuses;    /* the socket's file exists, but nothing listens on it */
    int connection;
};

/* path_fd is an O_PATH descriptor of the file that has the socket's name. */
static bool connect_to(struct attach_handshake *handshake, int path_fd, struct error *err)
{
    const struct process *jvm = handshake->jvm;
    struct stat status;
    if (fstat(path_fd, &status) != 0)
        return fail_errno(err, "cannot examine the JVM's /tmp/%s", handshake->socket_name);
    if (!S_ISSOCK(status.st_mode))
        return fail(err, "/tmp/%s is not the socket of JVM %d, nor any socket; remove it",
                    handshake->socket_name, jvm->pid);
    if (status.st_uid != geteuid())
        return fail(
            err,
            "/tmp/%s belongs to user %u, and JVM %d runs as user %u; either the JVM has changed its user, or "
            "that file is of another process that has or had this pid",
            handshake->socket_name, status.st_uid, jvm->pid, jvm->user);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", path_fd);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0) {
        close_file(&connection);
        handshake->queue_is_full = errno == EAGAIN;
        handshake->socket_refuses = errno == ECONNREFUSED;
        if (handshake->queue_is_full || handshake->socket_refuses)
            return true;
        return fail_errno(err, "cannot connect to the JVM's /tmp/%s", handshake->socket_name);
    }
    struct ucred peer;
    if (!control_socket_peer(connection, &peer) || !process_is_peer(jvm, &peer)) {
        close_file(&connection);
        return fail(err,
                    "/tmp/%s is not the socket of JVM %d but of another process; give each a /tmp of its own",
                    handshake->socket_name, jvm->pid);
    }
    handshake->connection = connection;
    return true;
}

/* Leaves handshake->connection at -1 if nothing listens yet or the queue is full. Any other failure is an
 * error, since a JVM that does listen prints its threads on SIGQUIT, trigger or not. */
static bool try_connect(struct attach_handshake *handshake, struct error *err)
{
    handshake->queue_is_full = handshake->socket_refuses = false;
    int path_fd = openat(handshake->tmp, handshake->socket_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (path_fd < 0 && errno == ENOENT)
        return true;
    if (path_fd < 0)
        return fail_errno(err, "cannot open the JVM's /tmp/%s", handshake->socket_name);
    bool ok = connect_to(handshake, path_fd, err);
    close_file(&path_fd);
    return ok;
}

/* Leaves handshake->trigger at -1 if another command removes the file meanwhile. The JVM's user can put
 * anything under this name, so an existing file is checked before it is opened. */
static bool open_trigger(struct attach_handshake *handshake, struct error *err)
{
    handshake->trigger =
        openat(handshake->tmp, handshake->trigger_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (handshake->trigger >= 0)
        return true;
    if (errno == EROFS)
        return fail(
            err,
            "the JVM's /tmp is read-only, and HotSpot needs it for attaching; mount a writable one there");
    if (errno != EEXIST)
        return fail_errno(err, "cannot make /tmp/%s for the JVM", handshake->trigger_name);
    int path_fd = openat(handshake->tmp, handshake->trigger_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (path_fd < 0 && errno == ENOENT)
        return true;
    if (path_fd < 0)
        return fail_errno(err, "cannot open the JVM's /tmp/%s", handshake->trigger_name);
    struct stat status;
    if (fstat(path_fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        status.st_nlink <= 1)
        handshake->trigger = reopen_path_fd(path_fd, O_RDWR);
    close_file(&path_fd);
    if (handshake->trigger < 0)
        return fail(err,
                    "cannot make /tmp/%s for the JVM: what is there is not its user's plain file; remove it",
                    handshake->trigger_name);
    return true;
}

static bool try_lock(struct attach_handshake *handshake, struct error *err)
{
    if (handshake->trigger < 0 && !open_trigger(handshake, err))
        return false;
    if (handshake->trigger < 0)
        return true;
    bool locked = flock(handshake->trigger, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    struct stat status; /* checked after locking, since the last holder deletes the file before it unlocks */
    if (fstat(handshake->trigger, &status) == 0 && status.st_nlink == 0)
        close_file(&handshake->trigger); /* another command is done with it */
    else
        handshake->locked = locked;
    return true;
}

enum { NOTE_BYTES = 128 };

/* Whether an earlier command has sent a SIGQUIT on which the JVM has yet to act. That command's note in the
 * trigger file is the prefix and the time of the signal. Acting on it starts a listener thread. */
static bool is_signal_pending(const struct attach_handshake *handshake, const char *prefix)
{
    const struct process *jvm = handshake->jvm;
    char note[NOTE_BYTES] = {0};
    if (pread(handshake->trigger, note, sizeof note - 1, 0) <= 0 || !starts_with(note, prefix))
        return false;
    int64_t sent_ns = strtoll(note + strlen(prefix), NULL, 10);
    pid_t listener = process_find_thread(jvm, "Attach Listener");
    /* The kernel rounds a thread's start down to a clock tick. */
    return !listener || process_start_ns(jvm, listener) + NS_PER_S / sysconf(_SC_CLK_TCK) <= sent_ns;
}

/* Sends SIGQUIT, unless one is pending. The note has the process's start time, since pids are reused. */
static bool signal_once(struct attach_handshake *handshake, struct error *err)
{
    const struct process *jvm = handshake->jvm;
    char note[NOTE_BYTES];
    int length = snprintf(note, sizeof note, "wallprof sent SIGQUIT to the process from %" PRId64 " at ",
                          process_start_ns(jvm, jvm->pid));
    if (is_signal_pending(handshake, note)) {
        handshake->signalled = handshake->signalled_earlier = true;
        return true;
    }
    snprintf(note + length, sizeof note - (size_t)length, "%" PRId64 "\n", clock_ns(CLOCK_BOOTTIME));
    if (!process_signal(jvm, SIGQUIT))
        return fail_errno(err, "cannot signal JVM %d", jvm->pid);
    handshake->signalled = true;
    if (pwrite(handshake->trigger, note, strlen(note), 0) < 0)
        log_message("cannot write the JVM's /tmp/%s: %s", handshake->trigger_name, strerror(errno));
    return true;
}

bool fail_no_answer(const struct process *jvm, struct error *err)
{
    if (process_has_ended(jvm))
        return fail(err, "JVM %d has exited", jvm->pid);
    if (process_is_stopped(jvm))
        return fail(err, "timed out: JVM %d is stopped; let it go on with `kill -CONT %d`", jvm->pid,
                    jvm->pid);
    return fail(err,
                "timed out: JVM %d does not answer; it may be frozen or in a long pause, so try a longer "
                "--timeout",
                jvm->pid);
}

static bool fail_to_connect(const struct attach_handshake *handshake, struct error *err)
{
    const struct process *jvm = handshake->jvm;
    if (handshake->signalled && jvm->foreign_sigquit_handler && process_has_ended(jvm))
        return fail(err,
                    "process %d has exited, probably on the SIGQUIT that --force sent; start it with "
                    "-XX:+StartAttachListener, which needs no signal",
                    jvm->pid);
    if (process_has_ended(jvm) || process_is_stopped(jvm))
        return fail_no_answer(jvm, err);
    if (handshake->queue_is_full)
        return fail(
            err,
            "timed out: other callers wait at the attach socket of JVM %d; it may be busy with one or "
            "in a long pause, so try a longer --timeout",
            jvm->pid);
    if (handshake->signalled_earlier)
        return fail(
            err,
            "timed out: JVM %d has not answered the SIGQUIT of an earlier command, so no other was sent; "
            "if it is in a long pause, try a longer --timeout; if it runs normally, remove /tmp/%s",
            jvm->pid, handshake->trigger_name);
    if (handshake->socket_refuses && sigquit_has_listener(jvm))
        return fail(
            err,
            "timed out: JVM %d has an attach listener, but /tmp/%s refuses connections; the JVM is busy "
            "with other callers, or that file has been replaced",
            jvm->pid, handshake->socket_name);
    if (handshake->signalled && jvm->foreign_sigquit_handler)
        return fail(
            err,
            "timed out: JVM %d opened no attach socket, so %.200s has probably taken the SIGQUIT; "
            "restart it with -XX:+StartAttachListener, or try a longer --timeout if it is in a long pause",
            jvm->pid, jvm->foreign_sigquit_handler);
    if (handshake->signalled)
        return fail(err,
                    "timed out: JVM %d opened no attach socket; if it is frozen or in a long pause, try a "
                    "longer --timeout; if attaching is turned off or /tmp/%s was deleted, restart it",
                    jvm->pid, handshake->socket_name);
    if (!sigquit_is_handled(jvm))
        return fail(err,
                    "JVM %d has no attach socket and is not ready for SIGQUIT, so none was sent; if it is "
                    "still starting, try again; if it has -Xrs and /tmp/%s was deleted, restart it",
                    jvm->pid, handshake->socket_name);
    return fail_no_answer(jvm, err);
}

static bool is_time_to_signal(const struct attach_handshake *handshake)
{
    const struct process *jvm = handshake->jvm;
    if (handshake->signalled || handshake->queue_is_full)
        return false;
    if (process_is_stopped(jvm))
        return false; /* it would handle the signal after we have removed the trigger file */
    /* A JVM replaces a socket that an earlier process left, but not once its own listener runs. */
    if (handshake->socket_refuses && sigquit_has_listener(jvm))
        return false;
    return sigquit_is_handled(jvm);
}

static bool take_step(struct attach_handshake *handshake, struct error *err)
{
    if (!is_time_to_signal(handshake))
        return true;
    if (handshake->locked)
        return signal_once(handshake, err);
    if (!handshake->force && !sigquit_is_safe(handshake->jvm, err))
        return false;
    return try_lock(handshake, err);
}

/* Tries to connect before each step of the handshake, because another command may complete it. */
static bool run_handshake(struct attach_handshake *handshake, int64_t deadline_ns, struct error *err)
{
    while (try_connect(handshake, err)) {
        if (handshake->connection >= 0)
            return true;
        if (monotonic_ns() > deadline_ns || process_has_ended(handshake->jvm))
            return fail_to_connect(handshake, err);
        if (!take_step(handshake, err))
            return false;
        if (!wait_briefly())
            return fail(err, "interrupted");
    }
    return false;
}

int attach_connect(const struct process *jvm, bool force, int64_t deadline_ns, struct error *err)
{
    struct attach_handshake handshake = {.jvm = jvm, .force = force, .trigger = -1, .connection = -1};
    snprintf(handshake.socket_name, sizeof handshake.socket_name, ".java_pid%d", jvm->own_pid);
    snprintf(handshake.trigger_name, sizeof handshake.trigger_name, ".attach_pid%d", jvm->own_pid);
    handshake.tmp = rootfs_open(jvm->root, "/tmp", O_PATH | O_DIRECTORY);
    if (handshake.tmp < 0)
        fail_errno(err, "cannot open the JVM's /tmp, which HotSpot needs for attaching");
    else
        run_handshake(&handshake, deadline_ns, err);
    /* Keep the trigger file while a signal is pending. A paused JVM would otherwise print a thread dump when
     * it handles the signal. */
    bool listens = handshake.connection >= 0 || handshake.queue_is_full;
    struct stat trigger;
    bool has_note = handshake.trigger >= 0 && fstat(handshake.trigger, &trigger) == 0 && trigger.st_size > 0;
    bool still_needed = (handshake.signalled || has_note) && !process_has_ended(jvm);
    if (listens || (handshake.locked && !still_needed))
        unlinkat(handshake.tmp, handshake.trigger_name, 0);
    close_file(&handshake.trigger);
    close_file(&handshake.tmp);
    return handshake.connection;
}

/* A request is the protocol's version, the operation and three arguments, each ended by a NUL. "true" makes
 * the JVM pass the library's name to dlopen unchanged. */
bool attach_load(int connection, const char *library, const char *options, struct error *err)
{
    char request[2048];
    int length = snprintf(request, sizeof request, "1%cload%c%s%ctrue%c%s", 0, 0, library, 0, 0, options) + 1;
    if (send(connection, request, (size_t)length, MSG_NOSIGNAL) != length)
        return fail_errno(err, "cannot send a request to the JVM");
    return true;
}

bool attach_read_failure(int connection, const struct process *jvm, bool *too_early, struct error *err)
{
    char reply[600] = {0};
    size_t used = 0;
    int64_t deadline_ns = monotonic_ns() + NS_PER_S;
    while (wait_for(connection, -1, deadline_ns).file >= 0) {
        ssize_t count = read(connection, reply + used, sizeof reply - 1 - used);
        if (count <= 0)
            break;
        used += (size_t)count;
    }
    if (used == 0)
        return fail(err, "JVM %d hung up: it is exiting, or does not accept this user", jvm->pid);
    *too_early = strstr(reply, "only permitted in the live phase") != NULL; /* from JDK 26 on */
    if (*too_early)
        return fail(err, "JVM %d is still starting, or is exiting; try again", jvm->pid);
    if (strstr(reply, "EnableDynamicAgentLoading"))
        return fail(err,
                    "JVM %d has dynamic loading of agents turned off; restart it with "
                    "-XX:+EnableDynamicAgentLoading, or under `wallprof record -- java ...`",
                    jvm->pid);
    if (strstr(reply, "return code: ") || strcmp(reply, "0\n-1\n") == 0)
        return fail(err,
                    "the agent in JVM %d did not call back; its log says why. If it is of another version, "
                    "use that version's command, or restart the JVM",
                    jvm->pid);
    for (char *at = reply; (at = strchr(at, '\n'));)
        *at = ' ';
    char *reason = text_for_terminal(reply + strspn(reply, "-0123456789 "));
    fail(err, "JVM %d could not load the agent: %s%s", jvm->pid,
         *reason ? reason : "it gives no reason; its libc may not suit this build of wallprof",
         strstr(reason, "symbol not found") ? "; on musl, use the wallprof from `make dist`" : "");
    free(reason);
    return false;
}
