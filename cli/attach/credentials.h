/* Lets root act as a JVM's user for a while, or give up its privileges for good. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Root takes on that effective user and group, with no other groups, until credentials_restore. For any other
 * user both functions do nothing. Calls for the same user may nest. */
bool credentials_assume(uid_t user, gid_t group, struct error *err);
void credentials_restore(void);

enum { NOBODY = 65534 }; /* the user and group without rights, by Linux's convention */

/* Root becomes NOBODY for good; other users stay as they are. Returns false, with errno set, if the process
 * is still root: a container may have no other user, or may forbid the change. */
bool give_up_root(void);
