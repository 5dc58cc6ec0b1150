#include "jvmti/os/tcp_ports.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/cpu_budget.h"

struct port_set {
    uint8_t bits[(UINT16_MAX + 1) / 8];
};

static unsigned long first_ephemeral = 32768, last_ephemeral = 60999; /* Linux's defaults */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the next three */
static struct port_set listening;                        /* at the latest read */
static struct port_set servers;                          /* remote ports of connections that we opened */
static struct cpu_budget budget = {.percent = 2, .burst_ns = 20 * NS_PER_MS};

static void add_port(struct port_set *set, uint16_t port)
{
    set->bits[port / 8] |= (uint8_t)(1U << port % 8);
}

static bool has_port(const struct port_set *set, uint16_t port)
{
    return set->bits[port / 8] & 1U << port % 8;
}

static void read_ephemeral_range(void)
{
    FILE *file = fopen("/proc/sys/net/ipv4/ip_local_port_range", "re");
    if (!file)
        return;
    char line[32];
    if (fgets(line, sizeof line, file)) {
        char *rest = NULL;
        first_ephemeral = strtoul(line, &rest, 10);
        last_ephemeral = strtoul(rest, NULL, 10);
    }
    fclose(file);
}

bool port_is_ephemeral(uint16_t port)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_ephemeral_range);
    return port >= first_ephemeral && port <= last_ephemeral;
}

/* A listener's line begins "0: 0100007F:1F90 00000000:0000 0A": own address and port, no remote ones, and the
 * state TCP_LISTEN. */
static bool add_listeners(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *number_end = strchr(line, ':');
        const char *port = number_end ? strchr(number_end + 1, ':') : NULL;
        if (port && strstr(port, ":0000 0A "))
            add_port(&listening, (uint16_t)strtoul(port + 1, NULL, 16));
    }
    fclose(file);
    return true;
}

static bool read_listeners(void)
{
    int64_t start_ns = monotonic_ns();
    cpu_budget_refill(&budget, start_ns);
    if (cpu_budget_left_ns(&budget) < 0)
        return false;
    listening = (struct port_set){0};
    bool was_read = add_listeners("/proc/net/tcp");
    add_listeners("/proc/net/tcp6");
    cpu_budget_spend(&budget, monotonic_ns() - start_ns);
    return was_read;
}

static enum direction judge(uint16_t own_port, uint16_t remote_port)
{
    if (has_port(&listening, own_port))
        return DIRECTION_ACCEPTED;
    if (!port_is_ephemeral(own_port) && port_is_ephemeral(remote_port))
        return DIRECTION_ACCEPTED; /* even if the listener has been closed */
    if (has_port(&servers, remote_port))
        return DIRECTION_OPENED;
    if (!read_listeners())
        return DIRECTION_UNKNOWN;
    if (has_port(&listening, own_port))
        return DIRECTION_ACCEPTED;
    add_port(&servers, remote_port);
    return DIRECTION_OPENED;
}

enum direction direction_by_ports(uint16_t own_port, uint16_t remote_port)
{
    pthread_mutex_lock(&lock);
    enum direction direction = judge(own_port, remote_port);
    pthread_mutex_unlock(&lock);
    return direction;
}
