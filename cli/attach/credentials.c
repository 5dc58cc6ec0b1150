#include "cli/attach/credentials.h"

#include <grp.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/util/util.h"

static int depth; /* calls of credentials_assume that credentials_restore has not yet matched */
static gid_t own_group;
static gid_t *own_groups;
static int own_group_count;

static bool switch_user(uid_t user, gid_t group)
{
    if (own_group_count != 0 && setgroups(0, NULL) != 0)
        return false;
    if (setegid(group) != 0)
        return false;
    return seteuid(user) == 0;
}

bool credentials_assume(uid_t user, gid_t group, struct error *err)
{
    if (depth > 0) {
        depth++;
        return true;
    }
    if (geteuid() != 0 || (user == 0 && group == getegid()))
        return true;
    own_group = getegid();
    own_group_count = getgroups(0, NULL);
    own_groups = xcheck(calloc((size_t)own_group_count + 1, sizeof *own_groups));
    own_group_count = getgroups(own_group_count, own_groups);
    depth = 1;
    if (switch_user(user, group))
        return true;
    fail_errno(err, "cannot act as user %u and group %u, as the JVM does; run wallprof as that user", user,
               group);
    credentials_restore();
    return false;
}

void credentials_restore(void)
{
    if (depth == 0)
        return;
    depth--;
    if (depth > 0)
        return;
    if (seteuid(0) != 0 || setegid(own_group) != 0) {
        struct error err;
        fail_errno(&err, "cannot become root again");
        exit(report_error(STATUS_FAILED, &err));
    }
    if (own_group_count > 0)
        setgroups((size_t)own_group_count, own_groups);
    free(own_groups);
}

bool give_up_root(void)
{
    if (geteuid() != 0)
        return true;
    if (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0)
        return false;
    return setuid(NOBODY) == 0;
}
