/* Makes a file operation of the calling thread fail: open, read, pread, write, close or rename. The linker
 * sends them here (see build.mk), also from zlib. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Lets this many succeed, and fails the one after with EIO. Until disk_failed, a read or write moves
 * most_bytes at most, as it may on any file. */
void fail_disk_after(long successes, size_t most_bytes);

/* Whether that failure happened. No operation fails from now on. */
bool disk_failed(void);
