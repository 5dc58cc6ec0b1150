/* Writes one file of a profile from inside the JVM. It touches the disk; see disk_run. */
#pragma once

#include "agent/recording/written_files.h"
#include "profile/profile.h"

struct profile_file {
    const struct file_option *option;
    uint64_t number; /* for %n */
    int64_t unix_ns; /* for %t */
    /* For a file of loop or of a trigger, which retain= may delete and which must not fill the disk.
     * Otherwise NULL. */
    struct written_files *written;
    const char *warning; /* set as by profile_write_fd */
};

/* Returns the path, which the caller frees. NULL, with err set, on failure. */
char *profile_file_write(struct profile_file *file, struct profile *profile, struct error *err);
