#include "base/control_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/syscalls.h"

/* The ancillary data that passes one descriptor. */
union fd_control {
    char bytes[CMSG_SPACE(sizeof(int))];
    struct cmsghdr header;
};

static int open_socket(const char *path, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path, path, strlen(path));
    const struct sockaddr *name = (const struct sockaddr *)&address;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    int result = listening ? bind(fd, name, sizeof address) : connect(fd, name, sizeof address);
    if (result == 0 && listening)
        result = listen(fd, 1);
    if (result == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int control_socket_listen(const char *path)
{
    return open_socket(path, true);
}

int control_socket_connect(const char *path)
{
    return open_socket(path, false);
}

bool control_socket_peer(int fd, struct ucred *peer)
{
    socklen_t size = sizeof *peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0;
}

/* From memfd_create(2) and fcntl(2). The headers of glibc 2.17 lack them. */
enum {
    MEMFD_CLOEXEC = 1,
    MEMFD_ALLOW_SEALING = 2,
    ADD_SEALS = 1033,
    GET_SEALS = 1034,
    SEALS_SHRINK_GROW_WRITE = 2 | 4 | 8,
};

int sealed_file_new(void)
{
    return (int)syscall(SYS_memfd_create, "wallprof", MEMFD_CLOEXEC | MEMFD_ALLOW_SEALING);
}

bool sealed_file_seal(int file)
{
    return fcntl(file, ADD_SEALS, SEALS_SHRINK_GROW_WRITE) == 0;
}

bool sealed_file_check(int file)
{
    int seals = fcntl(file, GET_SEALS);
    return seals >= 0 && (seals & SEALS_SHRINK_GROW_WRITE) == SEALS_SHRINK_GROW_WRITE;
}

bool control_socket_send(int fd, const struct message *message)
{
    if (message->length > MESSAGE_MAX_TEXT_BYTES) {
        errno = EMSGSIZE;
        return false;
    }
    uint32_t head[] = {message->kind, message->number};
    struct iovec parts[] = {{head, sizeof head}, {message->text, message->length}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 2};
    union fd_control control = {{0}};
    if (message->kind == MESSAGE_FILE || message->kind == MESSAGE_CALL) {
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &message->file, sizeof(int));
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    return sendmsg(fd, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

static bool await_message(int fd, int timeout_ms)
{
    struct pollfd wanted = {.fd = fd, .events = POLLIN};
    int64_t deadline_ns = monotonic_ns() + timeout_ms * NS_PER_MS;
    int ready = poll(&wanted, 1, timeout_ms);
    while (ready < 0 && errno == EINTR && timeout_ms > 0) {
        int64_t left_ns = deadline_ns - monotonic_ns();
        timeout_ms = left_ns > 0 ? (int)(left_ns / NS_PER_MS) : 0;
        ready = poll(&wanted, 1, timeout_ms);
    }
    errno = EAGAIN;
    return ready > 0;
}

static ssize_t receive_packet(int fd, struct msghdr *packet)
{
    ssize_t size = recvmsg(fd, packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    /* If the peer closed without reading our messages, the kernel reports ECONNRESET once, ahead of the
     * messages that the peer had sent. */
    if (size < 0 && errno == ECONNRESET)
        size = recvmsg(fd, packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    return size;
}

bool control_socket_receive(int fd, int timeout_ms, struct message *message)
{
    *message = (struct message){.file = -1};
    if (!await_message(fd, timeout_ms))
        return false;
    message->text = malloc(MESSAGE_MAX_TEXT_BYTES + 1);
    if (!message->text)
        return false;
    uint32_t head[2] = {0};
    struct iovec parts[] = {{head, sizeof head}, {message->text, MESSAGE_MAX_TEXT_BYTES}};
    union fd_control control = {{0}};
    struct msghdr packet = {
        .msg_iov = parts, .msg_iovlen = 2, .msg_control = &control, .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t size = receive_packet(fd, &packet);
    if (size >= 0 && control.header.cmsg_len == CMSG_LEN(sizeof(int)) &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&message->file, control.bytes + CMSG_LEN(0), sizeof(int));
    if (size < (ssize_t)sizeof head || (packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC))) {
        int cause = errno;
        if (size >= 0)
            cause = size == 0 ? EPIPE : EBADMSG;
        message_clear(message);
        errno = cause;
        return false;
    }
    message->kind = head[0];
    message->number = head[1];
    message->length = (size_t)size - sizeof head;
    message->text[message->length] = '\0';
    return true;
}

void message_clear(struct message *message)
{
    free(message->text);
    if (message->file >= 0)
        close(message->file);
    *message = (struct message){.file = -1};
}
