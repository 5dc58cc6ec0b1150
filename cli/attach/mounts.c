#include "cli/attach/mounts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/util/util.h"

/* Without the '/' of the root folder, so that another path can follow. */
static const char *as_prefix(const char *folder)
{
    return strcmp(folder, "/") == 0 ? "" : folder;
}

/* The device and the path within it, as in "8:1 /var/tmp/a". NULL if no mount holds the path. */
static char *place_of(const char *mountinfo, const char *path)
{
    char *lines = xcheck(strdup(mountinfo));
    char *rest = NULL;
    char *place = NULL;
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
            free(place);
            place = text_new("%s %s%s", device, as_prefix(source), path + length);
            longest = length;
        }
    }
    free(lines);
    return place;
}

bool mounts_agree(const char *mountinfo, const char *other_mountinfo, const char *path)
{
    if (!mountinfo || !other_mountinfo)
        return false;
    char *place = place_of(mountinfo, path);
    char *other_place = place_of(other_mountinfo, path);
    bool same = place && other_place && strcmp(place, other_place) == 0;
    free(place);
    free(other_place);
    return same;
}
