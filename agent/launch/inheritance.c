/* The marker is an environment variable such as WALLPROF_LAUNCHED_9C1185A5C5E9FC54=4242: a hash of the
 * options, and the pid. The pid tells a child from a JVM that has restarted itself with exec. */
#include "agent/launch/inheritance.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { NAME_BYTES = 40 };

static void name_for(const char *options, char name[NAME_BYTES])
{
    snprintf(name, NAME_BYTES, "WALLPROF_LAUNCHED_%016" PRIX64, (uint64_t)XXH64(options, strlen(options), 0));
}

bool inheritance_has(const char *options)
{
    char name[NAME_BYTES];
    name_for(options, name);
    const char *pid = getenv(name);
    return pid && strtol(pid, NULL, 10) != getpid();
}

/* setenv may free the array `environ` while another thread of a host program reads it. So we replace the
 * array with a longer copy, and free neither of the two. */
void inheritance_pass_on(const char *options)
{
    char name[NAME_BYTES];
    name_for(options, name);
    if (getenv(name))
        return;
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **longer = calloc(count + 2, sizeof *longer);
    if (!longer || asprintf(&longer[count], "%s=%d", name, getpid()) < 0) {
        free(longer);
        return;
    }
    for (size_t i = 0; i < count; i++)
        longer[i] = environ[i];
    atomic_thread_fence(memory_order_release); /* the copy is whole before any reader can find it */
    environ = longer;
}
