/* Where the tests find things, and the folder that each of them runs in. */
#pragma once

#include <stdbool.h>

struct test_env {
    const char *build; /* all paths are absolute */
    const char *library;
    const char *fallback_library;
    const char *jdk;
    const char *server_jars; /* a class path */
    int jdk_version;         /* 8, 11, ... */
    int scale;               /* TEST_SCALE: makes the exactness runs that many times longer */
    bool is_emulated;        /* TEST_EMULATED: the JVM runs under qemu-user */
};

extern struct test_env test_env;

/* Call once, from the repository's root. False, after a message, if something is missing. */
bool test_env_open(void);

/* Shows the logs of the tests that failed, and keeps their folders. */
void test_env_close(void);

/* A checked fixture. Check skips the second function after a failure, so only then does a folder remain. */
void test_env_enter_folder(void);
void test_env_remove_folder(void);
