#include "base/memory/pages.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/minmax.h"

void *pages_map(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void *pages_remap(void *start, size_t bytes, size_t new_bytes)
{
    void *moved = mremap(start, bytes, new_bytes, MREMAP_MAYMOVE);
    return moved == MAP_FAILED ? NULL : moved;
}

void pages_unmap(void *start, size_t bytes)
{
    int saved_errno = errno;
    /* munmap fails if it would split a mapping in a process that is at vm.max_map_count. */
    if (munmap(start, bytes) != 0)
        madvise(start, bytes, MADV_DONTNEED);
    errno = saved_errno;
}

size_t pages_untouched_bytes(void *start, size_t bytes)
{
    unsigned char pages[256];
    size_t untouched_bytes = 0;
    for (size_t done = 0; done < bytes; done += sizeof pages * page_bytes()) {
        size_t count = min_u64(sizeof pages, (bytes - done) / page_bytes());
        if (mincore((char *)start + done, count * page_bytes(), pages) != 0)
            break;
        for (size_t i = 0; i < count; i++)
            untouched_bytes += pages[i] & 1 ? 0 : page_bytes();
    }
    return untouched_bytes;
}
