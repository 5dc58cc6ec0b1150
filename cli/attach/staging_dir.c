#include "cli/attach/staging_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/control_socket.h"
#include "cli/attach/agent_image.h"
#include "cli/attach/rootfs.h"
#include "cli/util/util.h"

#define TMPDIR_HINT "name another folder with --tmpdir"

static bool make_folder(struct staging_dir *staging, const char *path, struct error *err)
{
    if (mkdirat(staging->parent, staging->name, S_IRWXU) != 0) {
        if (errno == EROFS)
            return fail(err, "the JVM's %.400s is read-only; mount a writable one, or " TMPDIR_HINT, path);
        return fail(err, "cannot make a folder in the JVM's %.400s (%s); " TMPDIR_HINT, path,
                    strerror(errno));
    }
    int folder = openat(staging->parent, staging->name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0 || status.st_uid != geteuid() ||
        (status.st_mode & (S_IRWXG | S_IRWXO))) {
        close_file(&folder);
        return fail(err, "a new folder in the JVM's %.400s is not private; " TMPDIR_HINT, path);
    }
    staging->folder = folder;
    return true;
}

/* Whether the file in the private folder is our agent, and only this user can change it. */
static bool is_own_agent(const struct staging_dir *staging)
{
    size_t bytes = (size_t)(agent_image_end - agent_image);
    int file = openat(staging->folder, staging->library_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    bool is_own = file >= 0 && fstat(file, &status) == 0 && status.st_uid == geteuid() &&
                  status.st_mode == (S_IFREG | S_IRWXU);
    char *contents = xcheck(malloc(bytes + 1));
    is_own = is_own && read(file, contents, bytes + 1) == (ssize_t)bytes &&
             memcmp(contents, agent_image, bytes) == 0;
    free(contents);
    close_file(&file);
    return is_own;
}

/* Links the file that an agent on musl has kept, so that the JVM knows it again. Removes that file if it is
 * of another version. */
static bool link_kept_agent(const struct staging_dir *staging)
{
    char *name = text_new(KEPT_AGENT_NAME, (unsigned)geteuid());
    bool is_linked = linkat(staging->parent, name, staging->folder, staging->library_name, 0) == 0;
    if (is_linked && !is_own_agent(staging)) {
        unlinkat(staging->folder, staging->library_name, 0);
        unlinkat(staging->parent, name, 0);
        is_linked = false;
    }
    free(name);
    return is_linked;
}

static bool write_agent(const struct staging_dir *staging, const char *path, struct error *err)
{
    struct statvfs mount;
    if (fstatvfs(staging->folder, &mount) == 0 && (mount.f_flag & ST_NOEXEC))
        return fail(
            err, "the JVM's %.400s is mounted noexec, so no agent can be loaded from it; " TMPDIR_HINT, path);
    if (link_kept_agent(staging))
        return true;
    int file =
        openat(staging->folder, staging->library_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
    const char *at = agent_image;
    while (file >= 0 && at < agent_image_end) {
        ssize_t count = write(file, at, (size_t)(agent_image_end - at));
        if (count <= 0)
            break;
        at += count;
    }
    close_file(&file);
    if (at != agent_image_end)
        return fail(err, "cannot put the agent in the JVM's %.400s (%s); " TMPDIR_HINT, path,
                    strerror(errno));
    return true;
}

static bool open_socket(struct staging_dir *staging, const char *path, struct error *err)
{
    char *name = text_new("/proc/self/fd/%d/" STAGING_DIR_SOCKET, staging->folder);
    staging->listener = control_socket_listen(name);
    free(name);
    if (staging->listener < 0)
        return fail(err, "cannot make a socket in the JVM's %.400s (%s); " TMPDIR_HINT, path,
                    strerror(errno));
    return true;
}

bool staging_dir_make(struct staging_dir *staging, int root, const char *path, bool with_agent,
                      struct error *err)
{
    *staging = (struct staging_dir){.parent = -1, .folder = -1, .listener = -1};
    uint64_t random[2] = {0};
    if (!read_random(random, sizeof random))
        return fail_errno(err, "cannot read /dev/urandom");
    staging->parent = rootfs_open(root, path, O_PATH | O_DIRECTORY);
    if (staging->parent < 0)
        return fail(err, "cannot open the JVM's %.400s (%s); " TMPDIR_HINT, path, strerror(errno));
    staging->name = text_new(STAGING_DIR_PREFIX "%016" PRIx64, random[0]);
    staging->path = text_new("%s/%s", path, staging->name);
    /* The library has a random name too. Other users cannot list the folder, so even where they can replace
     * it, as in a Kubernetes emptyDir, they cannot know what to call a library of their own. */
    if (with_agent)
        staging->library_name = text_new("libwallprof-%016" PRIx64 ".so", random[1]);
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    bool made = make_folder(staging, path, err);
    if (made && with_agent)
        made = write_agent(staging, path, err);
    if (made)
        made = open_socket(staging, path, err);
    umask(mask);
    return made;
}

void staging_dir_remove_socket(struct staging_dir *staging)
{
    if (staging->folder >= 0)
        unlinkat(staging->folder, STAGING_DIR_SOCKET, 0);
    close_file(&staging->listener);
}

void staging_dir_remove(struct staging_dir *staging)
{
    staging_dir_remove_socket(staging);
    if (staging->folder >= 0 && staging->library_name)
        unlinkat(staging->folder, staging->library_name, 0);
    if (staging->name)
        unlinkat(staging->parent, staging->name, AT_REMOVEDIR);
    close_file(&staging->folder);
    close_file(&staging->parent);
    free(staging->name);
    free(staging->library_name);
    free(staging->path);
    staging->name = staging->library_name = staging->path = NULL;
}

bool staging_dir_is_exposed(const struct staging_dir *staging)
{
    struct stat parent;
    return fstat(staging->parent, &parent) != 0 || (parent.st_uid != 0 && parent.st_uid != geteuid()) ||
           ((parent.st_mode & (S_IWGRP | S_IWOTH)) && !(parent.st_mode & S_ISVTX));
}
