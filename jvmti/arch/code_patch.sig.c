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

/* The kernel takes the highest gap, which is mostly near libc. If all is full far below that, there is room
 * just above the libraries. */
uintptr_t code_patch_map_stub(uintptr_t site, uintptr_t reach)
{
    const uintptr_t step = 2 << 20;
    reach -= (uintptr_t)getpagesize();
    for (uintptr_t i = 0; i <= 32; i++) {
        uintptr_t hint = i == 0 ? 0 : site + i * step;
        long page = syscall(SYS_mmap, hint, ONE_PAGE, (long)(PROT_READ | PROT_WRITE),
                            (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
        if (page == -1)
            return 0;
        if ((uintptr_t)page - site + reach < 2 * reach)
            return (uintptr_t)page;
        syscall(SYS_munmap, page, ONE_PAGE);
    }
    return 0;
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
