#include "cli/attach/mounts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/util/util.h"

/* Returns "" for "/", so that an absolute path can be appended to the result. */
static const char *as_prefix(const char *folder)
{
    return strcmp(folder, "/") == 0 ? "" : folder;
}

/* Returns the device of a path and the path within that device, as in "8:1 /var/tmp/a". Returns NULL if no
 * mount contains the path. */
static char *locate(const char *mountinfo, const char *path)
{
    char *lines = xcheck(strdup(mountinfo));
    char *rest = NULL;
    char *location = NULL;
    size_t longest = 0;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char device[32];
        char source[1024];
        char mount_point[1024];
        if (sscanf(line, "%*s %*s %31s %1023s %1023s", device, source, mount_point) != 3)
            continue;
        size_t length = strlen(as_prefix(mount_point));
        bool holds_path = strncmp(path, mount_point, length) == 0 && (!path[length] || path[length] == '/');
        if (holds_path && length >= longest) { /* a later mount covers an earlier one at the same point */
            free(location);
            location = text_new("%s %s%s", device, as_prefix(source), path + length);
            longest = length;
        }
    }
    free(lines);
    return location;
}

bool mounts_agree(const char *mountinfo, const char *other_mountinfo, const char *path)
{
    if (!mountinfo || !other_mountinfo)
        return false;
    char *location = locate(mountinfo, path);
    char *other_location = locate(other_mountinfo, path);
    bool same = location && other_location && strcmp(location, other_location) == 0;
    free(location);
    free(other_location);
    return same;
}
