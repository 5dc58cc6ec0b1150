/* A private temporary folder that holds the agent's library and the socket on which the agent connects to the
 * command. It exists during one attach or launch. Make it and remove it as the JVM's user. */
#pragma once

#include "base/error.h"

struct staging_dir {
    int parent;
    int folder;
    char *name;         /* of the folder */
    char *library_name; /* NULL if the agent is not in it */
    int listener;
    char *path; /* the folder, as the JVM sees it */
};

/* Makes the folder inside path, an absolute path below root. Call staging_dir_remove afterwards, even on
 * failure. */
bool staging_dir_make(struct staging_dir *staging, int root, const char *path, bool with_agent,
                      struct error *err);
void staging_dir_remove(struct staging_dir *staging);
void staging_dir_remove_socket(struct staging_dir *staging); /* leaves the folder and the library */

/* Whether another user could rename the folder and put their own in its place. */
bool staging_dir_is_exposed(const struct staging_dir *staging);

#define STAGING_DIR_SOCKET "socket"
