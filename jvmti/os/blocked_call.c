#include "jvmti/os/blocked_call.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/os/descriptor.h"
#include "jvmti/os/proc_task.h"

struct call {
    long number;
    uintptr_t arguments[2];
};

/* Calls with two descriptors, such as sendfile, are left out: either could be the one that is slow. */
static bool takes_descriptor(long number)
{
    static const long numbers[] = {
        SYS_read,      SYS_readv,           SYS_pread64,   SYS_preadv,    SYS_write,    SYS_writev,
        SYS_pwrite64,  SYS_pwritev,         SYS_recvfrom,  SYS_recvmsg,   SYS_recvmmsg, SYS_sendto,
        SYS_sendmsg,   SYS_sendmmsg,        SYS_connect,   SYS_accept,    SYS_accept4,  SYS_fsync,
        SYS_fdatasync, SYS_sync_file_range, SYS_ftruncate, SYS_fallocate, SYS_flock,    SYS_fcntl,
        SYS_fstat,     SYS_getdents64};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static enum jvm_peer_result describe_poll(const struct call *call, struct jvm_peer *peer)
{
    struct pollfd polled;
    if (call->arguments[1] != 1 || !safe_read(call->arguments[0], &polled, sizeof polled))
        return JVM_PEER_NONE;
    return descriptor_describe(polled.fd, peer);
}

/* An open waits for the other end of a named pipe, or for a slow file system. */
static enum jvm_peer_result describe_open(uintptr_t path, struct jvm_peer *peer)
{
    peer->kind = JVM_PEER_PATH;
    peer->accepted = false;
    peer->is_stdin = false;
    for (size_t i = 0; i < sizeof peer->text; i++) {
        if (!safe_read(path + i, &peer->text[i], 1))
            return JVM_PEER_NONE;
        if (!peer->text[i])
            return i > 0 ? JVM_PEER_FOUND : JVM_PEER_NONE;
    }
    return JVM_PEER_NONE;
}

static enum jvm_peer_result describe_call(const struct call *call, struct jvm_peer *peer)
{
    if (takes_descriptor(call->number))
        return descriptor_describe((int)call->arguments[0], peer);
    if (call->number == SYS_poll || call->number == SYS_ppoll)
        return describe_poll(call, peer);
    if (call->number == SYS_open)
        return describe_open(call->arguments[0], peer);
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

enum jvm_peer_result blocked_call_peer(pid_t tid, struct jvm_peer *peer)
{
    struct call call;
    enum jvm_peer_result result = read_call(tid, &call);
    return result == JVM_PEER_FOUND ? describe_call(&call, peer) : result;
}
