/* A private folder in which a JVM finds the agent and the socket to call back on. It lasts for one attach or
 * launch. Make and remove it as the JVM's user. */
#pragma once

#include "base/error.h"

struct staging_dir {
    int parent;
    int folder;
    char *name;         /* the folder's */
    char *library_name; /* NULL if the agent is not in it */
    int listener;
    char *path; /* the folder, as the JVM sees it */
};

/* Makes it in the folder at path, which is absolute, under root. Whatever the outcome, remove it. */
bool staging_dir_make(struct staging_dir *stage, int root, const char *path, bool with_agent,
                      struct error *err);
void staging_dir_remove(struct staging_dir *stage);
void staging_dir_remove_socket(struct staging_dir *stage); /* and nothing else */

/* Whether another user could rename the folder and put their own in its place. */
bool staging_dir_is_exposed(const struct staging_dir *stage);

#define STAGING_DIR_SOCKET "socket"
