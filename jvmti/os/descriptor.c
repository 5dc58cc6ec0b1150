#include "jvmti/os/descriptor.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"
#include "jvmti/os/kernel.h"
#include "jvmti/os/tcp_ports.h"

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t length;
};

static enum jvm_peer_result set_unnamed(struct jvm_peer *peer, const char *word)
{
    peer->kind = JVM_PEER_UNNAMED;
    snprintf(peer->text, sizeof peer->text, "[%s]", word);
    return JVM_PEER_FOUND;
}

/* A standard stream is better known by its role than as a pipe or socket. */
static const char *stream_name(int fd, const char *otherwise)
{
    static const char *const names[] = {"stdin", "stdout", "stderr"};
    return fd <= STDERR_FILENO ? names[fd] : otherwise;
}

/* -1 on failure. */
static int socket_option(int fd, int level, int name)
{
    int value = 0;
    socklen_t length = sizeof value;
    return getsockopt(fd, level, name, &value, &length) == 0 ? value : -1;
}

static uint16_t port_of(const struct address *address)
{
    return ntohs(address->any.sa_family == AF_INET ? address->v4.sin_port : address->v6.sin6_port);
}

static enum jvm_peer_result set_own_port(struct jvm_peer *peer, const struct address *own, bool accepted)
{
    peer->kind = JVM_PEER_ADDRESS;
    peer->accepted = accepted;
    snprintf(peer->text, sizeof peer->text, ":%u", port_of(own));
    return JVM_PEER_FOUND;
}

static bool is_ipv6(const struct address *address)
{
    return address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr);
}

static enum jvm_peer_result set_remote_address(struct jvm_peer *peer, const struct address *remote)
{
    enum { MAPPED_PREFIX_BYTES = 12 };
    peer->kind = JVM_PEER_ADDRESS;
    if (is_ipv6(remote)) {
        char host[INET6_ADDRSTRLEN];
        inet_ntop(AF_INET6, &remote->v6.sin6_addr, host, sizeof host);
        snprintf(peer->text, sizeof peer->text, "[%s]:%u", host, port_of(remote));
        return JVM_PEER_FOUND;
    }
    const uint8_t *host = (const uint8_t *)&remote->v4.sin_addr;
    if (remote->any.sa_family == AF_INET6)
        host = remote->v6.sin6_addr.s6_addr + MAPPED_PREFIX_BYTES;
    snprintf(peer->text, sizeof peer->text, "%u.%u.%u.%u:%u", host[0], host[1], host[2], host[3],
             port_of(remote));
    return JVM_PEER_FOUND;
}

/* Linux stores the TTL of the client's handshake in an accepted socket's multicast TTL, to report it in
 * IP_PKTOPTIONS (tcp_v4_syn_recv_sock, tcp_v6_syn_recv_sock). Any other TCP socket has the default of 1,
 * since setting that option is refused for streams. So this holds whatever has become of the listener. */
static enum direction direction_by_ttl(int fd, const struct address *own)
{
    if (kernel_is_imitation())
        return DIRECTION_UNKNOWN;
    int ttl = is_ipv6(own) ? socket_option(fd, IPPROTO_IPV6, IPV6_MULTICAST_HOPS)
                           : socket_option(fd, IPPROTO_IP, IP_MULTICAST_TTL);
    if (ttl < 0) /* Multipath TCP has no such option */
        return DIRECTION_UNKNOWN;
    if (ttl > 1 && socket_option(fd, SOL_SOCKET, SO_TYPE) == SOCK_STREAM)
        return DIRECTION_ACCEPTED;
    return DIRECTION_OPENED;
}

/* Unlike getpeername, SO_PEERNAME also answers while a connect is in progress. It takes the exact length. */
static bool get_remote_address(int fd, const struct address *own, struct address *remote)
{
    *remote = (struct address){.length = own->length};
    return getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &remote->any, &remote->length) == 0 ||
           getpeername(fd, &remote->any, &remote->length) == 0;
}

static enum jvm_peer_result describe_unconnected(int fd, const struct address *own, struct jvm_peer *peer)
{
    if (socket_option(fd, SOL_SOCKET, SO_ACCEPTCONN) == 1)
        return set_own_port(peer, own, false);
    int type = socket_option(fd, SOL_SOCKET, SO_TYPE);
    if (type == SOCK_DGRAM && !port_is_ephemeral(port_of(own)))
        return set_own_port(peer, own, false);
    return set_unnamed(peer, type == SOCK_DGRAM ? "udp" : "not connected");
}

static enum jvm_peer_result describe_internet_socket(int fd, const struct address *own, struct jvm_peer *peer)
{
    enum direction direction = direction_by_ttl(fd, own);
    if (direction == DIRECTION_ACCEPTED)
        return set_own_port(peer, own, true);
    struct address remote;
    if (!get_remote_address(fd, own, &remote))
        return describe_unconnected(fd, own, peer);
    if (direction == DIRECTION_OPENED)
        return set_remote_address(peer, &remote);
    if (socket_option(fd, SOL_SOCKET, SO_TYPE) != SOCK_STREAM)
        return set_remote_address(peer, &remote);
    if (!kernel_is_imitation())
        return set_unnamed(peer, "socket"); /* the address could be a client's */
    if (port_of(own) == 0)                  /* a connect has bound the socket since we asked */
        return JVM_PEER_LATER;
    direction = direction_by_ports(port_of(own), port_of(&remote));
    if (direction == DIRECTION_UNKNOWN)
        return JVM_PEER_LATER;
    return direction == DIRECTION_ACCEPTED ? set_own_port(peer, own, true)
                                           : set_remote_address(peer, &remote);
}

static size_t name_length(const struct address *address)
{
    size_t length = address->length < sizeof address->local ? address->length : sizeof address->local;
    size_t start = offsetof(struct sockaddr_un, sun_path);
    return length > start ? length - start : 0;
}

static enum jvm_peer_result set_socket_path(struct jvm_peer *peer, const struct address *address)
{
    size_t length = name_length(address);
    peer->kind = JVM_PEER_PATH;
    memcpy(peer->text, address->local.sun_path, length);
    peer->text[length] = '\0';
    if (!peer->text[0]) /* an abstract name, written as ss does */
        peer->text[0] = '@';
    return JVM_PEER_FOUND;
}

/* An accepted socket has its listener's name, and a client seldom has one. If both ends have names, we cannot
 * tell which of them is the client's. */
static enum jvm_peer_result describe_unix_socket(int fd, const struct address *own, struct jvm_peer *peer)
{
    struct address remote = {.length = sizeof remote.local};
    bool is_connected = getpeername(fd, &remote.any, &remote.length) == 0;
    bool has_own_name = name_length(own) > 0;
    bool has_remote_name = is_connected && name_length(&remote) > 0;
    if (has_own_name && !has_remote_name) {
        peer->accepted = is_connected && socket_option(fd, SOL_SOCKET, SO_TYPE) != SOCK_DGRAM;
        return set_socket_path(peer, own);
    }
    if (has_remote_name && (!has_own_name || socket_option(fd, SOL_SOCKET, SO_TYPE) == SOCK_DGRAM))
        return set_socket_path(peer, &remote);
    return set_unnamed(peer, stream_name(fd, "unix socket"));
}

/* The kernel makes the link's text from names that it has in memory, so a hung disk cannot block this, as it
 * could fstat. What has no path reads as "pipe:[123]", "anon_inode:[eventfd]" or the like. */
static enum jvm_peer_result describe_file(int fd, struct jvm_peer *peer)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, peer->text, sizeof peer->text - 1);
    if (length <= 0)
        return JVM_PEER_NONE;
    peer->text[length] = '\0';
    if (peer->text[0] == '/') {
        const char *suffix = find_suffix(peer->text, " (deleted)");
        if (suffix)
            peer->text[suffix - peer->text] = '\0';
        peer->kind = JVM_PEER_PATH;
        return JVM_PEER_FOUND;
    }
    const char *name = stream_name(fd, starts_with(peer->text, "pipe:") ? "pipe" : NULL);
    return name ? set_unnamed(peer, name) : JVM_PEER_NONE;
}

enum jvm_peer_result descriptor_describe(int fd, struct jvm_peer *peer)
{
    peer->accepted = false;
    peer->is_stdin = fd == STDIN_FILENO;
    peer->is_inferred = false;
    if (fd < 0)
        return JVM_PEER_NONE;
    struct address own = {.length = sizeof own.local};
    if (getsockname(fd, &own.any, &own.length) != 0)
        return errno == ENOTSOCK ? describe_file(fd, peer) : JVM_PEER_NONE;
    if (own.any.sa_family == AF_INET || own.any.sa_family == AF_INET6)
        return describe_internet_socket(fd, &own, peer);
    if (own.any.sa_family == AF_UNIX)
        return describe_unix_socket(fd, &own, peer);
    return set_unnamed(peer, "socket");
}
