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
#include "cli/attach/credentials.h"
#include "cli/attach/sigquit.h"
#include "cli/util/util.h"
#include "cli/util/wait.h"

/* A JVM that gets SIGQUIT starts its listener if it has none and finds a trigger file. Otherwise it prints
 * its threads on the application's stdout. So the signal is sent once, by the command that holds the file's
 * lock. That command also writes a note in the file, for later commands to see if it gives up during a long
 * pause. */
struct handshake {
    const struct process *jvm;
    bool force;
    int tmp; /* HotSpot uses /tmp, whatever java.io.tmpdir says */
    char socket_name[32];
    char trigger_name[32];
    int trigger;
    bool locked;
    bool signalled;         /* by this command or an earlier one */
    bool signalled_earlier; /* by an earlier one */
    bool queue_is_full;     /* the listener runs, and a few callers wait for it already */
    bool socket_refuses;    /* its file is there, but nothing listens on it */
    int connection;
};

/* place is the file that has the socket's name. */
static bool connect_to(struct handshake *shake, int place, struct error *err)
{
    const struct process *jvm = shake->jvm;
    struct stat status;
    if (fstat(place, &status) != 0)
        return fail_errno(err, "cannot examine the JVM's /tmp/%s", shake->socket_name);
    if (!S_ISSOCK(status.st_mode))
        return fail(err, "/tmp/%s is not the socket of JVM %d, nor any socket; remove it", shake->socket_name,
                    jvm->pid);
    if (status.st_uid != geteuid())
        return fail(
            err,
            "/tmp/%s belongs to user %u, and JVM %d runs as user %u; either the JVM has changed its user, or "
            "that file is of another process that has or had this pid",
            shake->socket_name, status.st_uid, jvm->pid, jvm->user);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", place);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0) {
        close_file(&connection);
        shake->queue_is_full = errno == EAGAIN;
        shake->socket_refuses = errno == ECONNREFUSED;
        if (shake->queue_is_full || shake->socket_refuses)
            return true;
        return fail_errno(err, "cannot connect to the JVM's /tmp/%s", shake->socket_name);
    }
    struct ucred peer;
    if (!control_socket_peer(connection, &peer) || !process_is_peer(jvm, &peer)) {
        close_file(&connection);
        return fail(err,
                    "/tmp/%s is not the socket of JVM %d but of another process; give each a /tmp of its own",
                    shake->socket_name, jvm->pid);
    }
    shake->connection = connection;
    return true;
}

/* Leaves shake->connection at -1 if nothing listens yet or the queue is full. Any other failure is an error,
 * since a JVM that does listen prints its threads on SIGQUIT, trigger or not. */
static bool try_connect(struct handshake *shake, struct error *err)
{
    shake->queue_is_full = shake->socket_refuses = false;
    int place = openat(shake->tmp, shake->socket_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (place < 0)
        return errno == ENOENT || fail_errno(err, "cannot open the JVM's /tmp/%s", shake->socket_name);
    bool fine = connect_to(shake, place, err);
    close_file(&place);
    return fine;
}

/* Leaves shake->trigger at -1 if another command removes the file meanwhile. The JVM's side can put anything
 * under this name, so a file that is there already is checked before it is opened. */
static bool open_trigger(struct handshake *shake, struct error *err)
{
    shake->trigger = openat(shake->tmp, shake->trigger_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (shake->trigger >= 0)
        return true;
    if (errno == EROFS)
        return fail(
            err,
            "the JVM's /tmp is read-only, and HotSpot needs it for attaching; mount a writable one there");
    if (errno != EEXIST)
        return fail_errno(err, "cannot make /tmp/%s for the JVM", shake->trigger_name);
    int place = openat(shake->tmp, shake->trigger_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (place < 0)
        return errno == ENOENT || fail_errno(err, "cannot open the JVM's /tmp/%s", shake->trigger_name);
    struct stat status;
    if (fstat(place, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        status.st_nlink <= 1)
        shake->trigger = reopen(place, O_RDWR);
    close_file(&place);
    if (shake->trigger < 0)
        return fail(err,
                    "cannot make /tmp/%s for the JVM: what is there is not its user's plain file; remove it",
                    shake->trigger_name);
    return true;
}

static bool try_lock(struct handshake *shake, struct error *err)
{
    if (shake->trigger < 0 && !open_trigger(shake, err))
        return false;
    if (shake->trigger < 0)
        return true;
    bool locked = flock(shake->trigger, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    struct stat status; /* after the lock, since the last holder deletes the file before it lets go */
    if (fstat(shake->trigger, &status) == 0 && status.st_nlink == 0)
        close_file(&shake->trigger); /* another command is done with it */
    else
        shake->locked = locked;
    return true;
}

/* Signals unless the trigger has the very note that we would write. The note names the process and its
 * listener thread, so it stops counting when the pid is reused or the JVM has acted on the signal. */
static bool signal_once(struct handshake *shake, struct error *err)
{
    const struct process *jvm = shake->jvm;
    char note[128];
    char old_note[sizeof note] = {0};
    snprintf(
        note, sizeof note, "wallprof sent SIGQUIT; process start %" PRId64 ", listener start %" PRId64 "\n",
        process_start_ns(jvm, jvm->pid), process_start_ns(jvm, process_find_thread(jvm, "Attach Listener")));
    if (pread(shake->trigger, old_note, sizeof old_note - 1, 0) > 0 && starts_with(old_note, note)) {
        shake->signalled = shake->signalled_earlier = true;
        return true;
    }
    if (!process_signal(jvm, SIGQUIT))
        return fail_errno(err, "cannot signal JVM %d", jvm->pid);
    shake->signalled = true;
    if (pwrite(shake->trigger, note, strlen(note), 0) < 0)
        log_message("cannot write the JVM's /tmp/%s: %s", shake->trigger_name, strerror(errno));
    return true;
}

bool fail_silent(const struct process *jvm, struct error *err)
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

static bool fail_to_connect(const struct handshake *shake, struct error *err)
{
    const struct process *jvm = shake->jvm;
    if (shake->signalled && jvm->sigquit_rival && process_has_ended(jvm))
        return fail(err,
                    "process %d has exited, probably on the SIGQUIT that --force sent; start it with "
                    "-XX:+StartAttachListener, which needs no signal",
                    jvm->pid);
    if (process_has_ended(jvm) || process_is_stopped(jvm))
        return fail_silent(jvm, err);
    if (shake->queue_is_full)
        return fail(
            err,
            "timed out: other callers wait at the attach socket of JVM %d; it may be busy with one or "
            "in a long pause, so try a longer --timeout",
            jvm->pid);
    if (shake->signalled_earlier)
        return fail(
            err,
            "timed out: JVM %d has not answered the SIGQUIT of an earlier command, so no other was sent; "
            "if it is in a long pause, try a longer --timeout; if it runs normally, remove /tmp/%s",
            jvm->pid, shake->trigger_name);
    if (shake->socket_refuses && sigquit_has_listener(jvm))
        return fail(
            err,
            "timed out: JVM %d has an attach listener, but /tmp/%s refuses connections; the JVM is busy "
            "with other callers, or that file has been replaced",
            jvm->pid, shake->socket_name);
    if (shake->signalled && jvm->sigquit_rival)
        return fail(
            err,
            "timed out: JVM %d opened no attach socket, so %.200s has probably taken the SIGQUIT; "
            "restart it with -XX:+StartAttachListener, or try a longer --timeout if it is in a long pause",
            jvm->pid, jvm->sigquit_rival);
    if (shake->signalled)
        return fail(err,
                    "timed out: JVM %d opened no attach socket; if it is frozen or in a long pause, try a "
                    "longer --timeout; if attaching is turned off or /tmp/%s was deleted, restart it",
                    jvm->pid, shake->socket_name);
    if (!sigquit_is_handled(jvm))
        return fail(err,
                    "JVM %d has no attach socket and is not ready for SIGQUIT, so none was sent; if it is "
                    "still starting, try again; if it has -Xrs and /tmp/%s was deleted, restart it",
                    jvm->pid, shake->socket_name);
    return fail_silent(jvm, err);
}

static bool is_time_to_signal(const struct handshake *shake)
{
    const struct process *jvm = shake->jvm;
    if (shake->signalled || shake->queue_is_full)
        return false;
    if (process_is_stopped(jvm))
        return false; /* it would take the signal long after the trigger is gone */
    /* A JVM replaces a socket that an earlier process left, but not once its own listener runs. */
    if (shake->socket_refuses && sigquit_has_listener(jvm))
        return false;
    return sigquit_is_handled(jvm);
}

static bool take_step(struct handshake *shake, struct error *err)
{
    if (!is_time_to_signal(shake))
        return true;
    if (!shake->force && !sigquit_is_safe(shake->jvm, err))
        return false;
    return shake->locked ? signal_once(shake, err) : try_lock(shake, err);
}

/* One step at a time, with a try at connecting before each. */
static bool keep_trying(struct handshake *shake, int64_t deadline_ns, struct error *err)
{
    while (try_connect(shake, err)) {
        if (shake->connection >= 0)
            return true;
        if (monotonic_ns() > deadline_ns || process_has_ended(shake->jvm))
            return fail_to_connect(shake, err);
        if (!take_step(shake, err))
            return false;
        if (!wait_a_moment())
            return fail(err, "interrupted");
    }
    return false;
}

int attach_connect(const struct process *jvm, bool force, int64_t deadline_ns, struct error *err)
{
    struct handshake shake = {.jvm = jvm, .force = force, .trigger = -1, .connection = -1};
    snprintf(shake.socket_name, sizeof shake.socket_name, ".java_pid%d", jvm->own_pid);
    snprintf(shake.trigger_name, sizeof shake.trigger_name, ".attach_pid%d", jvm->own_pid);
    if ((shake.tmp = open_in_root(jvm->root, "/tmp", O_PATH | O_DIRECTORY)) < 0)
        fail_errno(err, "cannot open the JVM's /tmp, which HotSpot needs for attaching");
    else
        keep_trying(&shake, deadline_ns, err);
    /* A paused JVM has yet to take the signal, and would print its threads if the trigger were gone by then.
     */
    bool listens = shake.connection >= 0 || shake.queue_is_full;
    struct stat trigger;
    bool has_note = shake.trigger >= 0 && fstat(shake.trigger, &trigger) == 0 && trigger.st_size > 0;
    bool still_needed = (shake.signalled || has_note) && !process_has_ended(jvm);
    if (listens || (shake.locked && !still_needed))
        unlinkat(shake.tmp, shake.trigger_name, 0);
    close_file(&shake.trigger);
    close_file(&shake.tmp);
    return shake.connection;
}

/* The protocol's version, the operation and three arguments, each ended by a NUL. "true" makes the JVM pass
 * the library's name to dlopen as it is. */
bool attach_load(int connection, const char *library, const char *options, struct error *err)
{
    char request[2048];
    int length = snprintf(request, sizeof request, "1%cload%c%s%ctrue%c%s", 0, 0, library, 0, 0, options) + 1;
    return send(connection, request, (size_t)length, MSG_NOSIGNAL) == length ||
           fail_errno(err, "cannot send a request to the JVM");
}

bool attach_explain(int connection, const struct process *jvm, bool *too_early, struct error *err)
{
    char reply[600] = {0};
    size_t used = 0;
    int64_t deadline_ns = monotonic_ns() + NS_PER_S;
    for (ssize_t count; wait_for(connection, -1, deadline_ns).file >= 0; used += (size_t)count)
        if ((count = read(connection, reply + used, sizeof reply - 1 - used)) <= 0)
            break;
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
    char *words = text_for_terminal(reply + strspn(reply, "-0123456789 "));
    fail(err, "JVM %d could not load the agent: %s", jvm->pid,
         *words ? words : "it gives no reason; its glibc may be too old for this build of wallprof");
    free(words);
    return false;
}
