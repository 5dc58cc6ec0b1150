#include "output/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"

enum { BUFFER_BYTES = 65536 };

/* The length of path up to and including its last '/'. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Whether the file belongs to another user, and lies in a folder such as /tmp where anyone can create one. */
static bool is_foreign_in_sticky_folder(const char *path, const struct stat *file)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s.", folder_length(path), path);
    struct stat folder;
    uid_t user = geteuid();
    if (user == file->st_uid)
        return false;
    if (stat(name, &folder) != 0)
        return false;
    return (folder.st_mode & S_ISVTX) && (user == 0 || user != folder.st_uid);
}

static const char *kind_of_special_file(mode_t mode)
{
    if (S_ISDIR(mode))
        return "a directory";
    if (S_ISLNK(mode))
        return "a symbolic link";
    return "a device, FIFO or socket";
}

/* Accepts a new name or a regular file. A symbolic link, such as /dev/stdout, is refused because rename would
 * replace the link itself. */
static bool check_replaceable(const char *path, struct error *err)
{
    struct stat file;
    if (lstat(path, &file) != 0) {
        if (errno == ENOENT && *path)
            return true;
        return fail_errno(err, "cannot write %s", path);
    }
    if (!S_ISREG(file.st_mode))
        return fail(err, "cannot write %.800s: it is %s; name a regular file", path,
                    kind_of_special_file(file.st_mode));
    if (geteuid() != 0 && is_foreign_in_sticky_folder(path, &file)) /* rename would fail */
        return fail(err, "cannot write %.800s: it belongs to another user; choose another name", path);
    return true;
}

/* Gives a new file the owner, group and mode of the file that it replaces, as far as we are allowed to. If
 * the group cannot be kept, the group's permissions are cleared. On a file system without modes, nothing
 * changes. */
static void keep_access(int file, const struct stat *earlier)
{
    bool keeps_group = fchown(file, earlier->st_uid, earlier->st_gid) == 0;
    if (!keeps_group)
        keeps_group = fchown(file, (uid_t)-1, earlier->st_gid) == 0;
    fchmod(file, earlier->st_mode & (keeps_group ? 0777 : 0707));
}

/* Checks that path can be replaced, and opens a new file in the same folder. Its name is short, and no glob
 * for profiles matches it. Returns -1, with err set, on failure. We avoid mkostemp, which would ignore the
 * umask and make the profile private. */
static int open_temporary(const char *path, char name[PATH_MAX], struct error *err)
{
    if (!check_replaceable(path, err))
        return -1;
    uint64_t unique = random_at((uint64_t)clock_ns(CLOCK_REALTIME), (uintptr_t)name);
    struct stat earlier;
    bool replaces = lstat(path, &earlier) == 0 && S_ISREG(earlier.st_mode) &&
                    !is_foreign_in_sticky_folder(path, &earlier);
    int file = -1;
    if (snprintf(name, PATH_MAX, "%.*s.wallprof-%016" PRIx64 ".tmp", folder_length(path), path, unique) <
        PATH_MAX)
        file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    else
        errno = ENAMETOOLONG;
    if (file < 0)
        fail_errno(err, "cannot write %s", path);
    else if (replaces)
        keep_access(file, &earlier);
    return file;
}

/* Closes and removes the temporary file. Keeps errno. */
static void discard(int file, const char *temporary)
{
    int cause = errno;
    close(file);
    unlink(temporary);
    errno = cause;
}

bool atomic_file_check(const char *path, struct error *err)
{
    char temporary[PATH_MAX];
    int file = open_temporary(path, temporary, err);
    if (file < 0)
        return false;
    discard(file, temporary);
    return true;
}

/* As rename, but fails with EEXIST if path exists. A file system without hard links gets a plain rename. */
static int rename_if_free(const char *temporary, const char *path)
{
    if (link(temporary, path) != 0)
        return errno == EEXIST ? -1 : rename(temporary, path);
    unlink(temporary);
    return 0;
}

/* Closes the temporary file and renames it to path, or removes it on failure. The data is synced first.
 * Otherwise a crash of the host could leave an empty file in place of the earlier one. is_taken is
 * NULL if path may be replaced. */
static bool commit(int file, const char *temporary, const char *path, bool *is_taken, struct error *err)
{
    if (fdatasync(file) != 0 && errno != EINVAL) { /* EINVAL: this file system cannot sync */
        discard(file, temporary);
        return fail_errno(err, "cannot write %s", path);
    }
    if (close(file) == 0 && (is_taken ? rename_if_free(temporary, path) : rename(temporary, path)) == 0)
        return true;
    if (is_taken)
        *is_taken = errno == EEXIST;
    fail_errno(err, "cannot write %s", path);
    unlink(temporary);
    return false;
}

bool atomic_file_write_profile(const struct profile *profile, const char *path, enum format format,
                               const char **warning, struct error *err)
{
    char temporary[PATH_MAX];
    int file = open_temporary(path, temporary, err);
    if (file < 0)
        return false;
    if (profile_write_fd(file, profile, format, warning))
        return commit(file, temporary, path, NULL, err);
    discard(file, temporary);
    return fail_errno(err, "cannot write %s", path);
}

/* We avoid sendfile, which refuses a file that is open for appending. */
bool copy_fd(int file, int source)
{
    char buffer[BUFFER_BYTES];
    for (off_t at = 0;;) {
        ssize_t count = pread(source, buffer, sizeof buffer, at);
        if (count > 0)
            count = write(file, buffer, (size_t)count);
        if (count <= 0)
            return count == 0;
        at += count;
    }
}

static bool write_and_commit(const char *path, bool (*writer)(void *context, int file, struct error *err),
                             void *context, bool *is_taken, struct error *err)
{
    char temporary[PATH_MAX];
    int file = open_temporary(path, temporary, err);
    if (file < 0)
        return false;
    struct error cause;
    if (writer(context, file, &cause))
        return commit(file, temporary, path, is_taken, err);
    discard(file, temporary);
    return fail(err, "cannot write %.400s: %.600s", path, cause.message);
}

bool atomic_file_write(const char *path, bool (*writer)(void *context, int file, struct error *err),
                       void *context, struct error *err)
{
    return write_and_commit(path, writer, context, NULL, err);
}

bool atomic_file_create(const char *path, bool (*writer)(void *context, int file, struct error *err),
                        void *context, bool *is_taken, struct error *err)
{
    *is_taken = false;
    return write_and_commit(path, writer, context, is_taken, err);
}
