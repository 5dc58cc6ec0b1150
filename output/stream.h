/* Helpers for the writers. Every writer takes a zlib stream, which compresses or only buffers. A writer
 * leaves the stream open, and on failure returns false with errno set. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <zlib.h>

static inline bool put_bytes(gzFile out, const void *bytes, size_t length)
{
    return gzfwrite(bytes, 1, length, out) == length;
}

/* Sets errno and returns false, so that a writer can `return no_memory()`. */
static inline bool no_memory(void)
{
    errno = ENOMEM;
    return false;
}
