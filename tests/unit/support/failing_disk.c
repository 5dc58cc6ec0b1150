#include "tests/unit/support/failing_disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/types.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
int __real_open(const char *path, int flags, ...);
ssize_t __real_read(int file, void *bytes, size_t length);
ssize_t __real_pread(int file, void *bytes, size_t length, off_t at);
ssize_t __real_write(int file, const void *bytes, size_t length);
int __real_close(int file);
int __real_rename(const char *from, const char *to);

static _Thread_local long countdown;    /* 0: none is to fail */
static _Thread_local size_t step_bytes; /* 0: any number */

void fail_disk_after(long successes, size_t most_bytes)
{
    countdown = successes + 1;
    step_bytes = most_bytes;
}

bool disk_failed(void)
{
    bool failed = countdown == 0;
    countdown = 0;
    step_bytes = 0;
    return failed;
}

static bool is_due(void)
{
    if (countdown == 0 || --countdown > 0)
        return false;
    errno = EIO;
    return true;
}

static size_t part_of(size_t length)
{
    return step_bytes > 0 && step_bytes < length ? step_bytes : length;
}

int __wrap_open(const char *path, int flags, ...)
{
    va_list values;
    va_start(values, flags);
    mode_t mode = flags & O_CREAT ? va_arg(values, mode_t) : 0;
    va_end(values);
    return is_due() ? -1 : __real_open(path, flags, mode);
}

ssize_t __wrap_read(int file, void *bytes, size_t length)
{
    return is_due() ? -1 : __real_read(file, bytes, part_of(length));
}

ssize_t __wrap_pread(int file, void *bytes, size_t length, off_t at)
{
    return is_due() ? -1 : __real_pread(file, bytes, part_of(length), at);
}

ssize_t __wrap_write(int file, const void *bytes, size_t length)
{
    return is_due() ? -1 : __real_write(file, bytes, part_of(length));
}

/* Linux gives up the descriptor even when close fails. */
int __wrap_close(int file)
{
    int result = __real_close(file);
    return is_due() ? -1 : result;
}

int __wrap_rename(const char *from, const char *to)
{
    return is_due() ? -1 : __real_rename(from, to);
}
/* NOLINTEND(bugprone-reserved-identifier) */
