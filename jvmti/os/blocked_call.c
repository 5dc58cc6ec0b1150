#include "jvmti/os/blocked_call.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/text.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/os/descriptor.h"
#include "jvmti/os/proc_task.h"
#include "jvmti/os/reused_descriptor.h"

struct call {
    long number;
    uintptr_t arguments[2];
};

/* Calls with two descriptors, such as sendfile, are left out: either could be the one that is slow. */
static const struct {
    long number;
    enum descriptor_use use;
} descriptor_calls[] = {
    {SYS_read, USE_READ},       {SYS_readv, USE_READ},
    {SYS_pread64, USE_READ},    {SYS_preadv, USE_READ},
    {SYS_recvfrom, USE_READ},   {SYS_recvmsg, USE_READ},
    {SYS_recvmmsg, USE_READ},   {SYS_write, USE_WRITE},
    {SYS_writev, USE_WRITE},    {SYS_pwrite64, USE_WRITE},
    {SYS_pwritev, USE_WRITE},   {SYS_sendto, USE_WRITE},
    {SYS_sendmsg, USE_WRITE},   {SYS_sendmmsg, USE_WRITE},
    {SYS_connect, USE_WRITE},   {SYS_accept, USE_ACCEPT},
    {SYS_accept4, USE_ACCEPT},  {SYS_fsync, USE_OTHER},
    {SYS_fdatasync, USE_OTHER}, {SYS_sync_file_range, USE_OTHER},
    {SYS_ftruncate, USE_OTHER}, {SYS_fallocate, USE_OTHER},
    {SYS_flock, USE_OTHER},     {SYS_fcntl, USE_OTHER},
    {SYS_fstat, USE_OTHER},     {SYS_getdents64, USE_OTHER},
};

static bool is_poll(long number)
{
#ifdef SYS_poll /* newer processors have only the successors of poll and open */
    if (number == SYS_poll)
        return true;
#endif
    return number == SYS_ppoll;
}

/* Sets all of *wait but its tid. False if the call waits on no single descriptor. */
static bool find_descriptor(const struct call *call, struct descriptor_wait *wait)
{
    static const short events[] = {
        [USE_READ] = POLLIN, [USE_WRITE] = POLLOUT, [USE_ACCEPT] = POLLIN, [USE_OTHER] = 0};
    for (size_t i = 0; i < sizeof descriptor_calls / sizeof *descriptor_calls; i++) {
        if (descriptor_calls[i].number != call->number)
            continue;
        enum descriptor_use use = descriptor_calls[i].use;
        *wait = (struct descriptor_wait){.fd = (int)call->arguments[0], .use = use, .events = events[use]};
        return true;
    }
    struct pollfd polled;
    if (!is_poll(call->number) || call->arguments[1] != 1 ||
        !safe_read(call->arguments[0], &polled, sizeof polled))
        return false;
    *wait = (struct descriptor_wait){.fd = polled.fd, .use = USE_POLL, .events = polled.events};
    return true;
}

static enum jvm_peer_result describe_wait(const struct descriptor_wait *wait, enum descriptor_doubt doubt,
                                          struct jvm_peer *peer)
{
    enum jvm_peer_result result = descriptor_describe(wait->fd, peer);
    if (result != JVM_PEER_FOUND || doubt == DESCRIPTOR_IS_OPEN)
        return result;
    if (descriptor_contradicts_wait(wait, starts_with(peer->text, "/dev/")))
        return JVM_PEER_NONE;
    if (doubt == DESCRIPTOR_OF_NEW_WAIT)
        return JVM_PEER_FOUND;
    /* A name such as "[pipe]" fits any other descriptor of its kind too. */
    peer->is_inferred = peer->kind != JVM_PEER_UNNAMED && descriptor_is_socket_or_pipe(wait->fd);
    return descriptor_is_newer_than_wait(wait) ? JVM_PEER_NONE : JVM_PEER_FOUND;
}

/* An open waits for the other end of a named pipe, or for a slow file system. */
static enum jvm_peer_result describe_open(uintptr_t path, struct jvm_peer *peer)
{
    peer->kind = JVM_PEER_PATH;
    peer->accepted = false;
    peer->is_stdin = false;
    peer->is_inferred = false;
    for (size_t i = 0; i < sizeof peer->text; i++) {
        if (!safe_read(path + i, &peer->text[i], 1))
            return JVM_PEER_NONE;
        if (!peer->text[i])
            return i > 0 ? JVM_PEER_FOUND : JVM_PEER_NONE;
    }
    return JVM_PEER_NONE;
}

static enum jvm_peer_result describe_path_call(const struct call *call, struct jvm_peer *peer)
{
#ifdef SYS_open
    if (call->number == SYS_open)
        return describe_open(call->arguments[0], peer);
#endif
    if (call->number == SYS_openat)
        return describe_open(call->arguments[1], peer);
    return JVM_PEER_NONE;
}

/* The line is "running", or the call's number and then its arguments in hex (proc(5)). */
static enum jvm_peer_result read_call(pid_t tid, struct call *call)
{
    static _Atomic int64_t hidden_until_ns; /* a process can become dumpable again */
    if (hidden_until_ns && monotonic_ns() < hidden_until_ns)
        return JVM_PEER_HIDDEN;
    char line[256];
    if (!proc_task_read(tid, "syscall", line, sizeof line)) {
        bool is_refused = errno == EACCES || errno == EPERM || errno == ENOENT;
        if (!is_refused || proc_task_cpu_ns(tid) == 0) /* out of descriptors, or the thread has ended */
            return JVM_PEER_LATER;
        hidden_until_ns = monotonic_ns() + NS_PER_S;
        return JVM_PEER_HIDDEN;
    }
    char *rest = NULL;
    call->number = strtol(line, &rest, 10);
    if (rest == line)
        return JVM_PEER_LATER;
    call->arguments[0] = strtoul(rest, &rest, 16);
    call->arguments[1] = strtoul(rest, NULL, 16);
    return JVM_PEER_FOUND;
}

enum jvm_peer_result blocked_call_peer(pid_t tid, enum descriptor_doubt doubt, struct jvm_peer *peer)
{
    struct call call;
    enum jvm_peer_result result = read_call(tid, &call);
    if (result != JVM_PEER_FOUND)
        return result;
    struct descriptor_wait wait;
    if (!find_descriptor(&call, &wait))
        return describe_path_call(&call, peer);
    wait.tid = tid;
    return describe_wait(&wait, doubt, peer);
}
