/* A process that removes the staging folder of `record -- java ...` if the command is killed. It first waits
 * for the program to end, since a JVM that the program starts with its own flags loads the library there. */
#pragma once

#include <sys/types.h>

#include "cli/attach/staging_dir.h"

struct launch_cleaner {
    pid_t pid;    /* -1 if it could not start, which does not hinder the recording */
    int lifeline; /* the cleaner waits until this pipe is closed */
};

struct launch_cleaner launch_cleaner_start(struct staging_dir *staging, pid_t program);

/* Ends the cleaner, which then removes nothing. */
void launch_cleaner_stop(struct launch_cleaner *cleaner);
