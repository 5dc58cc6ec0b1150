#include "cli/attach/rootfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/syscalls.h"
#include "cli/util/util.h"

/* The fallback for kernels before 5.6, which have no openat2. Refuses every symbolic link and "..". */
static int open_step_by_step(int root, const char *path, int flags)
{
    char *copy = xcheck(strdup(path));
    char *rest = NULL;
    int file = fcntl(root, F_DUPFD_CLOEXEC, 0);
    for (char *step = strtok_r(copy, "/", &rest), *next; step && file >= 0; step = next) {
        next = strtok_r(NULL, "/", &rest);
        int folder = file;
        if (strcmp(step, "..") == 0) {
            errno = EXDEV;
            file = -1;
        } else {
            int step_flags = next ? O_PATH | O_DIRECTORY | O_CLOEXEC : flags;
            file = openat(folder, step, step_flags | O_NOFOLLOW);
        }
        close_file(&folder);
    }
    free(copy);
    return file;
}

int rootfs_open(int root, const char *path, int flags)
{
    enum { NO_MAGIC_LINKS = 0x02, IN_ROOT = 0x10 };
    flags |= O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY);
    /* The open_how of openat2(2), which libc does not declare. */
    struct {
        uint64_t flags, mode, resolve;
    } how = {.flags = (uint64_t)flags, .resolve = NO_MAGIC_LINKS | IN_ROOT};
    int file = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    bool unavailable = file < 0 && (errno == ENOSYS || errno == EPERM); /* seccomp answers with either */
    return unavailable ? open_step_by_step(root, path, flags) : file;
}

int reopen_path_fd(int path_fd, int flags)
{
    char *path = text_new("/proc/self/fd/%d", path_fd);
    int file = open(path, flags | O_CLOEXEC | O_NONBLOCK);
    free(path);
    return file;
}

char *rootfs_read(int root, const char *path, struct file_info *info)
{
    int path_fd = rootfs_open(root, path, O_PATH);
    struct stat file;
    if (path_fd < 0 || fstat(path_fd, &file) != 0 || !S_ISREG(file.st_mode)) {
        close_file(&path_fd);
        return NULL;
    }
    /* Some kernel files that lose their data when read, such as /proc/kmsg, are regular files too. Their size
     * is 0, so they are not opened. */
    size_t length = 0;
    char *text =
        file.st_size == 0 ? xcheck(strdup("")) : read_and_close(reopen_path_fd(path_fd, O_RDONLY), &length);
    close_file(&path_fd);
    if (info)
        *info = (struct file_info){.length = length,
                                   .modified_ns = file.st_mtim.tv_sec * NS_PER_S + file.st_mtim.tv_nsec};
    return text;
}
