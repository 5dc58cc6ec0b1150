/* Stands between the agent's objects, with their static libraries, and the allocators (see build.mk). The
 * JVM's own allocations do not come here. */
#include "tests/jvm/oom_inject/allocator.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct allocator *shared;

__attribute__((constructor)) static void map_file(void)
{
    int file = open(ALLOCATOR_FILE, O_RDWR | O_CLOEXEC);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED)
        abort();
    close(file);
}

static bool is_due(void)
{
    if (--shared->countdown != 0)
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block)
{
    shared->live += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
void *__real_allocator_malloc(size_t size);
void *__real_allocator_calloc(size_t count, size_t size);
void *__real_allocator_realloc(void *block, size_t size);
bool __real_allocator_free(void *block);
char *__real_realpath(const char *path, char *buffer);
FILE *__real_open_memstream(char **text, size_t *length);

void *__wrap_allocator_malloc(size_t size)
{
    return is_due() ? NULL : counted(__real_allocator_malloc(size));
}

void *__wrap_allocator_calloc(size_t count, size_t size)
{
    return is_due() ? NULL : counted(__real_allocator_calloc(count, size));
}

void *__wrap_allocator_realloc(void *block, size_t size)
{
    return is_due() ? NULL : __real_allocator_realloc(block, size);
}

/* Is offered libc's blocks too. */
bool __wrap_allocator_free(void *block)
{
    shared->live--;
    return __real_allocator_free(block);
}

char *__wrap_realpath(const char *path, char *buffer)
{
    if (buffer)
        return __real_realpath(path, buffer);
    return is_due() ? NULL : counted(__real_realpath(path, NULL));
}

/* What counts is the text, which the caller frees. */
FILE *__wrap_open_memstream(char **text, size_t *length)
{
    return is_due() ? NULL : counted(__real_open_memstream(text, length));
}

static int format_text(char **text, const char *format, va_list values)
{
    int length = is_due() ? -1 : vasprintf(text, format, values);
    shared->live += length >= 0;
    return length;
}

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = format_text(text, format, values);
    va_end(values);
    return length;
}

/* What _FORTIFY_SOURCE turns asprintf into. */
int __wrap___asprintf_chk(char **text, int level, const char *format, ...)
{
    (void)level;
    va_list values;
    va_start(values, format);
    int length = format_text(text, format, values);
    va_end(values);
    return length;
}
/* NOLINTEND(bugprone-reserved-identifier) */
