#include "base/message_file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stddef.h>
#include <sys/stat.h>

static bool names_a_descriptor(const char *path)
{
    static const char *const patterns[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/*", "/proc/*/fd/*"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], path, FNM_PATHNAME | FNM_PERIOD) == 0)
            return true;
    return false;
}

static bool is_link(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0 && S_ISLNK(file.st_mode);
}

int message_file_open(const char *option, const char *path, int flags, struct error *err)
{
    if (names_a_descriptor(path))
        flags = (flags & ~O_TRUNC) | O_APPEND;
    else
        flags |= O_NOFOLLOW;
    int file = open(path, flags | O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (file >= 0)
        return file;
    int cause = errno;
    if ((flags & O_NOFOLLOW) && is_link(path)) {
        fail(err, "cannot open %s%.800s: it is a symbolic link; name the file itself", option, path);
    } else if (cause == ENXIO) {
        fail(err, "cannot open %s%.800s: nothing is reading from it", option, path);
    } else {
        errno = cause;
        fail_errno(err, "cannot open %s%s", option, path);
    }
    return -1;
}
