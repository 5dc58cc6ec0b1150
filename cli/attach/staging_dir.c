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
#include "cli/attach/credentials.h"
#include "cli/util/util.h"

#define WAY_OUT "name another folder with --tmpdir"

static bool draw_names(uint64_t random[2], struct error *err)
{
    int file = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    bool drawn = (file >= 0 && read(file, random, 2 * sizeof *random) == 2 * sizeof *random) ||
                 fail_errno(err, "cannot read /dev/urandom");
    close_file(&file);
    return drawn;
}

static bool make_folder(struct staging_dir *stage, const char *path, struct error *err)
{
    if (mkdirat(stage->parent, stage->name, S_IRWXU) != 0) {
        if (errno == EROFS)
            return fail(err, "the JVM's %.400s is read-only; mount a writable one, or " WAY_OUT, path);
        return fail(err, "cannot make a folder in the JVM's %.400s (%s); " WAY_OUT, path, strerror(errno));
    }
    int folder = openat(stage->parent, stage->name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (folder < 0 || fstat(folder, &status) != 0 || status.st_uid != geteuid() ||
        (status.st_mode & (S_IRWXG | S_IRWXO))) {
        close_file(&folder);
        return fail(err, "a new folder in the JVM's %.400s is not private; " WAY_OUT, path);
    }
    stage->folder = folder;
    return true;
}

static bool place_agent(const struct staging_dir *stage, const char *path, struct error *err)
{
    struct statvfs mount;
    if (fstatvfs(stage->folder, &mount) == 0 && (mount.f_flag & ST_NOEXEC))
        return fail(err, "the JVM's %.400s is mounted noexec, so no agent can be loaded from it; " WAY_OUT,
                    path);
    int file = openat(stage->folder, stage->library_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
    const char *at = agent_image;
    for (ssize_t count; file >= 0 && at < agent_image_end; at += count)
        if ((count = write(file, at, (size_t)(agent_image_end - at))) <= 0)
            break;
    close_file(&file);
    return at == agent_image_end ||
           fail(err, "cannot put the agent in the JVM's %.400s (%s); " WAY_OUT, path, strerror(errno));
}

static bool open_socket(struct staging_dir *stage, const char *path, struct error *err)
{
    char *name = text_new("/proc/self/fd/%d/" STAGING_DIR_SOCKET, stage->folder);
    stage->listener = control_socket_listen(name);
    free(name);
    return stage->listener >= 0 ||
           fail(err, "cannot make a socket in the JVM's %.400s (%s); " WAY_OUT, path, strerror(errno));
}

bool staging_dir_make(struct staging_dir *stage, int root, const char *path, bool with_agent,
                      struct error *err)
{
    *stage = (struct staging_dir){.parent = -1, .folder = -1, .listener = -1};
    uint64_t random[2] = {0};
    if (!draw_names(random, err))
        return false;
    if ((stage->parent = open_in_root(root, path, O_PATH | O_DIRECTORY)) < 0)
        return fail(err, "cannot open the JVM's %.400s (%s); " WAY_OUT, path, strerror(errno));
    stage->name = text_new(".wallprof-%016" PRIx64, random[0]);
    stage->path = text_new("%s/%s", path, stage->name);
    /* Nobody else can list the folder. So even where they can replace it, as in a Kubernetes emptyDir, they
     * cannot know what to call a library of their own. */
    if (with_agent)
        stage->library_name = text_new("libwallprof-%016" PRIx64 ".so", random[1]);
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    bool made = make_folder(stage, path, err) && (!with_agent || place_agent(stage, path, err)) &&
                open_socket(stage, path, err);
    umask(mask);
    return made;
}

void staging_dir_remove_socket(struct staging_dir *stage)
{
    if (stage->folder >= 0)
        unlinkat(stage->folder, STAGING_DIR_SOCKET, 0);
    close_file(&stage->listener);
}

void staging_dir_remove(struct staging_dir *stage)
{
    staging_dir_remove_socket(stage);
    if (stage->folder >= 0 && stage->library_name)
        unlinkat(stage->folder, stage->library_name, 0);
    if (stage->name)
        unlinkat(stage->parent, stage->name, AT_REMOVEDIR);
    close_file(&stage->folder);
    close_file(&stage->parent);
    free(stage->name);
    free(stage->library_name);
    free(stage->path);
    stage->name = stage->library_name = stage->path = NULL;
}

bool staging_dir_is_exposed(const struct staging_dir *stage)
{
    struct stat parent;
    return fstat(stage->parent, &parent) != 0 || (parent.st_uid != 0 && parent.st_uid != geteuid()) ||
           ((parent.st_mode & (S_IWGRP | S_IWOTH)) && !(parent.st_mode & S_ISVTX));
}
