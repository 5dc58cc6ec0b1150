/* Where the tests find things, and the folder that each of them runs in. */
#pragma once

#include <stdbool.h>

struct site {
    const char *build; /* all paths are absolute */
    const char *library;
    const char *fallback_library;
    const char *jdk;
    const char *server_jars; /* a class path */
    int jdk_version;         /* 8, 11, ... */
    int scale;               /* TEST_SCALE: makes the exactness runs that many times longer */
};

extern struct site site;

/* Call once, from the repository's root. False, after a message, if something is missing. */
bool site_open(void);

/* Shows the logs of the tests that failed, and keeps their folders. */
void site_close(void);

/* A checked fixture. Check skips the second function after a failure, so only then does a folder remain. */
void site_enter_folder(void);
void site_remove_folder(void);
