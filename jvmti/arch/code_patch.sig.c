#include "jvmti/arch/code_patch.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel rounds each length up to a page. */
static const long ONE_PAGE = 1;

static bool protect(uintptr_t address, long protection)
{
    return syscall(SYS_mprotect, address & -(uintptr_t)getpagesize(), ONE_PAGE, protection) == 0;
}

/* A writable page at hint or wherever the kernel likes, if that is within reach of site; else 0. */
static uintptr_t map_within_reach(uintptr_t hint, uintptr_t site, uintptr_t reach)
{
    long page = syscall(SYS_mmap, hint, ONE_PAGE, (long)(PROT_READ | PROT_WRITE),
                        (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
    if (page == -1)
        return 0;
    if ((uintptr_t)page - site + reach < 2 * reach)
        return (uintptr_t)page;
    syscall(SYS_munmap, page, ONE_PAGE);
    return 0;
}

static bool is_unmapped(uintptr_t page)
{
    return syscall(SYS_msync, page, ONE_PAGE, (long)MS_ASYNC) != 0;
}

/* The kernel takes the highest gap, which is mostly near libc. If all is full far below that, there is mostly
 * room just above the libraries. Otherwise we look at each page nearby for a gap between two mappings. */
uintptr_t code_patch_map_stub(uintptr_t site, uintptr_t reach)
{
    enum { COARSE_STEPS = 32, COARSE_STEP_BYTES = 2 << 20, FINE_STEPS = 8192 };
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    reach -= page_bytes;
    uintptr_t stub = map_within_reach(0, site, reach);
    for (uintptr_t i = 1; i <= COARSE_STEPS && !stub; i++)
        stub = map_within_reach(site + i * COARSE_STEP_BYTES, site, reach);
    for (uintptr_t i = 2; i < FINE_STEPS && !stub; i++) {
        uintptr_t distance = i / 2 * page_bytes;
        uintptr_t page = (site & -page_bytes) + (i % 2 ? distance : -distance);
        if (is_unmapped(page))
            stub = map_within_reach(page, site, reach);
    }
    return stub;
}

bool code_patch_begin(uintptr_t site, uintptr_t stub)
{
    if (protect(stub, PROT_READ | PROT_EXEC) && protect(site, PROT_READ | PROT_WRITE | PROT_EXEC))
        return true;
    syscall(SYS_munmap, stub, ONE_PAGE);
    return false;
}

void code_patch_end(uintptr_t site)
{
    protect(site, PROT_READ | PROT_EXEC);
}
