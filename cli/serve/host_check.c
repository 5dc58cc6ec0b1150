#include "cli/serve/host_check.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/util/util.h"

bool address_is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET) {
        struct sockaddr_in v4;
        memcpy(&v4, address, sizeof v4);
        return ntohl(v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    }
    if (address->sa_family != AF_INET6)
        return false;
    struct sockaddr_in6 v6;
    memcpy(&v6, address, sizeof v6);
    return IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr) ||
           (IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr) && v6.sin6_addr.s6_addr[12] == IN_LOOPBACKNET);
}

static bool name_is_trusted(const char *name)
{
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) == 1)
        return true;
    const char *last_dot = strrchr(name, '.');
    if (strcasecmp(last_dot ? last_dot + 1 : name, "localhost") == 0)
        return true;
    char own[HOST_NAME_MAX + 1] = "";
    return gethostname(own, sizeof own - 1) == 0 && strcasecmp(name, own) == 0;
}

bool host_is_trusted(const char *value)
{
    value += strspn(value, " \t");
    if (*value == '[') /* an IPv6 address; no DNS name has brackets */
        return true;
    size_t length = strcspn(value, ": \t");
    if (length > 0 && value[length - 1] == '.')
        length--;
    char *name = xcheck(strndup(value, length));
    bool trusted = length == 0 || name_is_trusted(name);
    free(name);
    return trusted;
}
