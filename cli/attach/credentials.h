/* Lets root act as a JVM's user, and any user open files as the JVM sees them. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* Root takes on that user and group alone, until guest_leave. For anyone else, neither does anything.
 * Pairs for the same user may nest. */
bool guest_enter(uid_t user, gid_t group, struct error *err);
void guest_leave(void);

enum { NOBODY = 65534 }; /* the user and group without rights, by Linux's convention */

/* Root becomes NOBODY for good; anyone else stays as they are. False, with errno set, if the process is still
 * root: a container may have no other user, or may forbid the change. */
bool give_up_root(void);

/* Opens path as a process with the folder root as its "/" would: no link leads out of it. Never waits. -1,
 * with errno set, on failure. */
int open_in_root(int root, const char *path, int flags);

/* Opens the file behind an O_PATH descriptor. Check its type first: merely opening a device can set it off.
 */
int reopen(int place, int flags);

struct file_facts {
    size_t length;
    int64_t modified_ns; /* on CLOCK_REALTIME */
};

/* The content of a regular file there, as by read_and_close. Opens no other kind of file. facts may be NULL.
 */
char *read_in_root(int root, const char *path, struct file_facts *facts);
