#include "tests/unit/support/oom_inject.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
char *__real_strdup(const char *text);
char *__real_strndup(const char *text, size_t length);
FILE *__real_open_memstream(char **text, size_t *length);

static _Thread_local long successes_left;
static _Thread_local long failures_left; /* after those */
static _Thread_local bool has_failed;
static _Thread_local long held_bytes; /* negative if earlier blocks were freed */
static _Thread_local long peak_bytes;
static _Thread_local long allocations;

long allocation_count(void)
{
    return allocations;
}

void count_allocated_bytes(void)
{
    held_bytes = peak_bytes = 0;
}

size_t peak_allocated_bytes(void)
{
    return (size_t)peak_bytes;
}

void fail_allocations_after(long successes, long failures)
{
    successes_left = successes;
    failures_left = failures;
    has_failed = false;
}

void fail_allocation_after(long successes)
{
    fail_allocations_after(successes, 1);
}

bool allocation_failed(void)
{
    failures_left = 0;
    return has_failed;
}

static bool is_due(void)
{
    allocations++;
    if (failures_left == 0 || successes_left-- > 0)
        return false;
    failures_left--;
    has_failed = true;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block, size_t copied_bytes)
{
    held_bytes += (long)malloc_usable_size(block);
    if (held_bytes + (long)copied_bytes > peak_bytes)
        peak_bytes = held_bytes + (long)copied_bytes;
    return block;
}

void *__wrap_malloc(size_t size)
{
    return is_due() ? NULL : counted(__real_malloc(size), 0);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return is_due() ? NULL : counted(__real_calloc(count, size), 0);
}

void *__wrap_realloc(void *block, size_t size)
{
    if (is_due())
        return NULL;
    size_t old_size = malloc_usable_size(block);
    held_bytes -= (long)old_size;
    return counted(__real_realloc(block, size), old_size <= 32 << 10 ? old_size : 0);
}

void __wrap_free(void *block)
{
    held_bytes -= (long)malloc_usable_size(block);
    __real_free(block);
}

char *__wrap_strdup(const char *text)
{
    return is_due() ? NULL : __real_strdup(text);
}

char *__wrap_strndup(const char *text, size_t length)
{
    return is_due() ? NULL : __real_strndup(text, length);
}

FILE *__wrap_open_memstream(char **text, size_t *length)
{
    return is_due() ? NULL : __real_open_memstream(text, length);
}

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = is_due() ? -1 : vasprintf(text, format, values);
    va_end(values);
    return length;
}

/* What _FORTIFY_SOURCE turns asprintf into. */
int __wrap___asprintf_chk(char **text, int level, const char *format, ...)
{
    (void)level;
    va_list values;
    va_start(values, format);
    int length = is_due() ? -1 : vasprintf(text, format, values);
    va_end(values);
    return length;
}
/* NOLINTEND(bugprone-reserved-identifier) */
