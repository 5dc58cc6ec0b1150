/* Keeps the agent, with its static libraries, off the application's malloc. The linker's --wrap (see the
 * Makefile) sends their calls here.
 *
 * Blocks that libc allocates itself, as in asprintf and open_memstream, still come from libc's malloc, and
 * our free and realloc pass them back to libc. The other way does not work: never give libc one of our blocks
 * to free or enlarge, such as a buffer for getline. */
#include <stdlib.h>
#include <string.h>

#include "base/memory/allocator.h"
#include "base/memory/sort.h"

typedef int comparison(const void *left, const void *right);

static int compare_without_context(const void *left, const void *right, void *compare)
{
    return (*(comparison **)compare)(left, right);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
void *__real_realloc(void *block, size_t bytes);
void __real_free(void *block);

void *__wrap_malloc(size_t bytes)
{
    return allocator_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t item_bytes)
{
    return allocator_calloc(count, item_bytes);
}

void *__wrap_realloc(void *block, size_t bytes)
{
    if (!block)
        return allocator_malloc(bytes);
    return allocator_owns(block) ? allocator_realloc(block, bytes) : __real_realloc(block, bytes);
}

void __wrap_free(void *block)
{
    if (block && !allocator_free(block))
        __real_free(block);
}

char *__wrap_strndup(const char *text, size_t max_bytes)
{
    size_t length = strnlen(text, max_bytes);
    char *copy = allocator_malloc(length + 1);
    if (!copy)
        return NULL;
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *__wrap_strdup(const char *text)
{
    return __wrap_strndup(text, strlen(text));
}

void __wrap_qsort_r(void *items, size_t count, size_t item_bytes,
                    int (*compare)(const void *left, const void *right, void *context), void *context)
{
    sort_in_place(items, count, item_bytes, compare, context);
}

void __wrap_qsort(void *items, size_t count, size_t item_bytes, comparison *compare)
{
    sort_in_place(items, count, item_bytes, compare_without_context, (void *)&compare);
}
/* NOLINTEND(bugprone-reserved-identifier) */
