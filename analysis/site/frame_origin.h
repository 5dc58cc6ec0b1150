/* Classifies a frame by its name: whose code it is, and whether it is a known worker loop or I/O method. */
#pragma once

#include <stdbool.h>

/* Ordered by how much a frame tells the application's author, least first. */
enum frame_origin {
    ORIGIN_SYNTHETIC, /* lambda classes, accessors, and special frames such as "[truncated]" */
    ORIGIN_PROXY,     /* generated, but named after the method that was called */
    ORIGIN_JDK_IO,    /* the functions of the JDK and of libc that wait, read and write */
    ORIGIN_NATIVE,
    ORIGIN_JDK,
    ORIGIN_LIBRARY,
    ORIGIN_HOST, /* a library that is the server itself; only application_origin_of finds these */
    ORIGIN_APPLICATION,
};

enum frame_origin frame_origin_of(const char *function, const char *file);
bool is_native_frame(const char *function, const char *file);

/* Whether a library's function is one that applications run on or in, so that it is never the host. */
bool is_framework(const char *function);

/* Whether a pool's thread runs one task after another from this function. */
bool is_worker_loop(const char *function);

/* The I/O operation, such as "socket read", that a well-known method of the JDK performs. Operations are
 * numbered from 1. Returns 0 for any other function. */
unsigned io_operation_of(const char *function);
const char *io_operation_name(unsigned operation); /* operation is not 0 */
