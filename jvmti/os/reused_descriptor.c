#include "jvmti/os/reused_descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "jvmti/os/proc_task.h"

enum file_kind { FILE_UNKNOWN, FILE_SOCKET, FILE_LISTENER, FILE_PIPE, FILE_OTHER };

/* fstat could block on a hung disk. Linux refuses advice for a pipe before it finds the advice invalid. */
static enum file_kind kind_of_descriptor(int fd)
{
    int listens = 0;
    socklen_t length = sizeof listens;
    if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &length) == 0)
        return listens ? FILE_LISTENER : FILE_SOCKET;
    return posix_fadvise(fd, 0, 0, -1) == ESPIPE ? FILE_PIPE : FILE_OTHER;
}

bool descriptor_is_socket_or_pipe(int fd)
{
    return kind_of_descriptor(fd) != FILE_OTHER;
}

/* By the kernel function in which the thread sleeps. TCP and terminals both sleep in wait_woken. The name has
 * no newline, and so loses its last letter. */
static enum file_kind awaited_kind(pid_t tid, bool is_device)
{
    static const char *const socket_prefixes[] = {"sk_", "__skb_", "sock_", "unix_", "inet_", "tcp_"};
    char function[64];
    if (!proc_task_read(tid, "wchan", function, sizeof function))
        return FILE_UNKNOWN;
    if (strstr(function, "pipe_"))
        return FILE_PIPE;
    for (size_t i = 0; i < sizeof socket_prefixes / sizeof *socket_prefixes; i++)
        if (starts_with(function, socket_prefixes[i]))
            return FILE_SOCKET;
    return starts_with(function, "wait_woke") && !is_device ? FILE_SOCKET : FILE_UNKNOWN;
}

static bool is_wrong_kind(const struct descriptor_wait *wait, enum file_kind kind, bool is_device)
{
    if (wait->use == USE_ACCEPT)
        return kind != FILE_LISTENER;
    if (wait->use == USE_POLL)
        return kind == FILE_OTHER && !is_device;
    if (wait->use == USE_OTHER) /* a sync or a lock */
        return kind != FILE_OTHER;
    enum file_kind awaited = awaited_kind(wait->tid, is_device);
    return kind == FILE_LISTENER || (awaited != FILE_UNKNOWN && awaited != kind);
}

bool descriptor_contradicts_wait(const struct descriptor_wait *wait, bool is_device)
{
    int flags = fcntl(wait->fd, F_GETFL);
    if (wait->use == USE_READ && (flags & O_ACCMODE) == O_WRONLY)
        return true;
    if (wait->use == USE_WRITE && (flags & O_ACCMODE) == O_RDONLY)
        return true;
    enum file_kind kind = kind_of_descriptor(wait->fd);
    if (is_wrong_kind(wait, kind, is_device))
        return true;
    if (kind == FILE_OTHER) /* a file is always ready, and a poll could wait for FUSE */
        return false;
    if (wait->use != USE_POLL && flags & O_NONBLOCK)
        return true;
    return poll(&(struct pollfd){.fd = wait->fd, .events = wait->events}, 1, 0) > 0;
}

/* When the thread last ran, by the scheduler's clock of that CPU. 0 if the kernel does not tell. */
static int64_t last_run_ms(pid_t tid)
{
    char text[256];
    const char *line =
        proc_task_read(tid, "sched", text, sizeof text) ? strstr(text, "\nse.exec_start") : NULL;
    const char *colon = line ? strchr(line, ':') : NULL;
    return colon ? strtoll(colon + 1, NULL, 10) : 0;
}

/* The CPU on which the thread last ran, or -1. */
static long last_cpu(pid_t tid)
{
    enum { NAME_FIELD = 2, CPU_FIELD = 39 }; /* proc(5) */
    char line[1024];
    const char *at = proc_task_read(tid, "stat", line, sizeof line) ? strrchr(line, ')') : NULL;
    for (int field = NAME_FIELD; at && field < CPU_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? strtol(at, NULL, 10) : -1;
}

/* For how long the thread has been blocked, at least. The scheduler's clocks leave out the time that
 * interrupts and a hypervisor have taken. We assume that another CPU has lost up to twice as much as ours. */
static int64_t least_blocked_ms(pid_t tid)
{
    enum { CLOCK_START_MS = 1000 }; /* by which the clocks may differ from the boot on */
    int own_cpu = sched_getcpu();
    int64_t now_ms = last_run_ms((pid_t)syscall(SYS_gettid));
    bool has_moved = sched_getcpu() != own_cpu;
    int64_t then_ms = last_run_ms(tid);
    if (now_ms == 0 || then_ms == 0)
        return 0;
    if (!has_moved && last_cpu(tid) == own_cpu)
        return now_ms - then_ms;
    return now_ms - then_ms - llabs(clock_ns(CLOCK_MONOTONIC_RAW) / NS_PER_MS - now_ms) - CLOCK_START_MS;
}

bool descriptor_is_newer_than_wait(const struct descriptor_wait *wait)
{
    enum { ROUNDING_MS = 30, DRIFT_DIVISOR = 1000 }; /* TCP counts in jiffies, which NTP adjusts */
    if (!(wait->events & POLLIN) || wait->use == USE_ACCEPT || kind_of_descriptor(wait->fd) != FILE_SOCKET)
        return false;
    int64_t blocked_ms = least_blocked_ms(wait->tid);
    struct tcp_info info;
    socklen_t length = sizeof info;
    if (getsockopt(wait->fd, IPPROTO_TCP, TCP_INFO, &info, &length) != 0 ||
        info.tcpi_state != TCP_ESTABLISHED)
        return false;
    return info.tcpi_last_data_recv < blocked_ms - blocked_ms / DRIFT_DIVISOR - ROUNDING_MS;
}
