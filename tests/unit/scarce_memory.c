#include "tests/unit/scarce_memory.h"

#include <errno.h>
#include <malloc.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
char *__real_strdup(const char *text);
char *__real_strndup(const char *text, size_t length);

static _Thread_local long countdown; /* 0: none is to fail */
static _Thread_local size_t held_bytes;
static _Thread_local size_t peak_bytes;

void count_allocated_bytes(void)
{
    held_bytes = peak_bytes = 0;
}

size_t peak_allocated_bytes(void)
{
    return peak_bytes;
}

void fail_allocation_after(long successes)
{
    countdown = successes + 1;
}

bool allocation_failed(void)
{
    bool failed = countdown == 0;
    countdown = 0;
    return failed;
}

static bool is_due(void)
{
    if (countdown == 0 || --countdown > 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size)
{
    return is_due() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return is_due() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    if (is_due())
        return NULL;
    if (held_bytes + size > peak_bytes)
        peak_bytes = held_bytes + size;
    held_bytes += size - malloc_usable_size(block);
    return __real_realloc(block, size);
}

char *__wrap_strdup(const char *text)
{
    return is_due() ? NULL : __real_strdup(text);
}

char *__wrap_strndup(const char *text, size_t length)
{
    return is_due() ? NULL : __real_strndup(text, length);
}
/* NOLINTEND(bugprone-reserved-identifier) */
