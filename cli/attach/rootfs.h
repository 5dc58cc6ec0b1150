/* Opens files as another process sees them, such as a JVM in a container. root is a descriptor of its "/". */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Opens path below root; no symbolic link can lead out of root. Never blocks. Returns -1, with errno set, on
 * failure. */
int rootfs_open(int root, const char *path, int flags);

/* Opens the file behind an O_PATH descriptor. Check the file's type first, because just opening a device can
 * have effects. */
int reopen_path_fd(int path_fd, int flags);

struct file_info {
    size_t length;
    int64_t modified_ns; /* on CLOCK_REALTIME */
};

/* Returns the content of a regular file below root, as read_and_close does. Never opens any other kind of
 * file. info may be NULL. */
char *rootfs_read(int root, const char *path, struct file_info *info);
