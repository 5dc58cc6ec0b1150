#include "cli/attach/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/syscalls.h"
#include "cli/util/util.h"

static int depth; /* how many calls of guest_enter have yet to be left */
static gid_t own_group;
static gid_t *own_groups;
static int own_group_count;

bool guest_enter(uid_t user, gid_t group, struct error *err)
{
    if (depth > 0) {
        depth++;
        return true;
    }
    if (geteuid() != 0 || (user == 0 && group == getegid()))
        return true;
    own_group = getegid();
    own_group_count = getgroups(0, NULL);
    own_groups = xcheck(calloc((size_t)own_group_count + 1, sizeof *own_groups));
    own_group_count = getgroups(own_group_count, own_groups);
    depth = 1;
    if ((own_group_count == 0 || setgroups(0, NULL) == 0) && setegid(group) == 0 && seteuid(user) == 0)
        return true;
    fail_errno(err, "cannot act as user %u and group %u, as the JVM does; run wallprof as that user", user,
               group);
    guest_leave();
    return false;
}

void guest_leave(void)
{
    if (depth == 0 || --depth > 0)
        return;
    if (seteuid(0) != 0 || setegid(own_group) != 0) {
        struct error err;
        fail_errno(&err, "cannot become root again");
        exit(report_error(STATUS_FAILED, &err));
    }
    if (own_group_count > 0)
        setgroups((size_t)own_group_count, own_groups);
    free(own_groups);
}

bool give_up_root(void)
{
    if (geteuid() != 0)
        return true;
    return setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0;
}

/* For kernels before 5.6: refuses every link and "..". */
static int open_step_by_step(int root, const char *path, int flags)
{
    char *copy = xcheck(strdup(path));
    char *rest = NULL;
    int file = fcntl(root, F_DUPFD_CLOEXEC, 0);
    for (char *step = strtok_r(copy, "/", &rest), *next; step && file >= 0; step = next) {
        next = strtok_r(NULL, "/", &rest);
        int folder = file;
        errno = EXDEV;
        file = strcmp(step, "..") == 0
                   ? -1
                   : openat(folder, step, (next ? O_PATH | O_DIRECTORY | O_CLOEXEC : flags) | O_NOFOLLOW);
        close_file(&folder);
    }
    free(copy);
    return file;
}

int open_in_root(int root, const char *path, int flags)
{
    enum { NO_MAGIC_LINKS = 0x02, IN_ROOT = 0x10 };
    flags |= O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY);
    struct {
        uint64_t flags, mode, resolve;
    } how = {(uint64_t)flags, 0, NO_MAGIC_LINKS | IN_ROOT}; /* openat2(2); libc does not declare it */
    int file = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    bool unavailable = file < 0 && (errno == ENOSYS || errno == EPERM); /* seccomp answers with either */
    return unavailable ? open_step_by_step(root, path, flags) : file;
}

int reopen(int place, int flags)
{
    char *path = text_new("/proc/self/fd/%d", place);
    int file = open(path, flags | O_CLOEXEC | O_NONBLOCK);
    free(path);
    return file;
}

char *read_in_root(int root, const char *path, struct file_facts *facts)
{
    int place = open_in_root(root, path, O_PATH);
    struct stat file;
    if (place < 0 || fstat(place, &file) != 0 || !S_ISREG(file.st_mode)) {
        close_file(&place);
        return NULL;
    }
    /* Files of the kernel that a read consumes, such as /proc/kmsg, are regular too. Their size is 0. */
    size_t length = 0;
    char *text = file.st_size == 0 ? xcheck(strdup("")) : read_and_close(reopen(place, O_RDONLY), &length);
    close_file(&place);
    if (facts)
        *facts = (struct file_facts){length, file.st_mtim.tv_sec * NS_PER_S + file.st_mtim.tv_nsec};
    return text;
}
