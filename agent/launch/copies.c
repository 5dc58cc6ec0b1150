#include "agent/launch/copies.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/control_socket.h"
#include "base/dynamic_section.h"

static const char SONAME[] = "libwallprof.so";

/* musl takes every name that begins with "libc." for its own. */
static bool is_musl(void)
{
    if (dlopen("libc.musl", RTLD_LAZY | RTLD_NOLOAD))
        return true;
    dlerror(); /* clears the error */
    return false;
}

static bool is_agent(const struct link_map *library)
{
    uintptr_t names =
        dynamic_address(dynamic_value(library->l_ld, DT_STRTAB), library->l_addr, (uintptr_t)library->l_ld);
    uintptr_t soname = dynamic_value(library->l_ld, DT_SONAME);
    return names && soname && strcmp((const char *)(names + soname), SONAME) == 0;
}

/* musl ignores sonames, so we search its list of libraries, whose entries are also their handles. That needs
 * no lock: musl unloads nothing, and the search ends at this copy at the latest. */
static struct link_map *first_copy_on_musl(void)
{
    struct link_map *library = NULL;
    if (dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, (void *)&library) != 0)
        return NULL;
    while (library && !is_agent(library))
        library = library->l_next;
    return library;
}

/* musl finds a loaded library only by opening its file, and the command deletes the file that it brought. If
 * each request brought another, the JVM would keep them all. So the file stays open, and the command names it
 * as /proc/self/fd/N. */
static void keep_own_file_open(void)
{
    Dl_info ours;
    if (dladdr(SONAME, &ours))
        open(ours.dli_fname, O_PATH | O_CLOEXEC);
}

/* Whether other processes of this user may not look into our /proc/PID/fd. */
static bool hides_descriptors(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    return prctl(PR_GET_DUMPABLE) != 1 || (geteuid() != 0 && (sets[0].permitted || sets[1].permitted));
}

/* The command cannot find that descriptor in a JVM with a capability. So there the file gets a name that
 * lasts, and the command brings that very file from then on. False if no link is needed, or if there is one.
 */
static bool keep_own_file_linked(void)
{
    Dl_info ours;
    if (!hides_descriptors() || !dladdr(SONAME, &ours))
        return false;
    const char *folder = strstr(ours.dli_fname, "/" STAGING_DIR_PREFIX);
    if (!folder)
        return false;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/" KEPT_AGENT_NAME, (int)(folder - ours.dli_fname), ours.dli_fname,
             (unsigned)geteuid());
    return link(ours.dli_fname, path) == 0;
}

/* The handle is never closed. That keeps the library loaded: a JVM unloads an agent whose attach fails, but
 * our signal handlers and threads may live on. */
static void *first_copy(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_musl())
        return dlopen(SONAME, RTLD_NOW | RTLD_NOLOAD);
    keep_own_file_linked();
    struct link_map *first = first_copy_on_musl();
    /* The command knows the file by its name, so a later copy stands in for a first that has been renamed. */
    if (first && (first->l_ld == _DYNAMIC || !strstr(first->l_name, "/libwallprof")))
        pthread_once(&once, keep_own_file_open);
    return first;
}

void *copies_find_first(const char *function)
{
    void *first = first_copy();
    void *symbol = first ? dlsym(first, function) : NULL;
    Dl_info theirs;
    Dl_info ours;
    if (!symbol || !dladdr(symbol, &theirs) || !dladdr(SONAME, &ours))
        return NULL;
    return theirs.dli_fbase == ours.dli_fbase ? NULL : symbol;
}
