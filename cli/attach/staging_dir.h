/* A private folder in which a JVM finds the agent and the socket to call back on. It lasts for one attach or
 * launch. Make and remove it as the JVM's user. */
#pragma once

#include "base/error.h"

struct stage {
    int parent;
    int folder;
    char *name;         /* the folder's */
    char *library_name; /* NULL if the agent is not in it */
    int listener;
    char *path; /* the folder, as the JVM sees it */
};

/* Makes it in the folder at path, which is absolute, under root. Whatever the outcome, remove it. */
bool stage_make(struct stage *stage, int root, const char *path, bool with_agent, struct error *err);
void stage_remove(struct stage *stage);
void stage_remove_socket(struct stage *stage); /* and nothing else */

/* Whether another user could rename the folder and put their own in its place. */
bool stage_is_exposed(const struct stage *stage);

#define STAGE_SOCKET "socket"
