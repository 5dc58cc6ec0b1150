#include "tests/jvm/harness/allocator.h"

#include <check.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct allocator *share_allocator(void)
{
    int file = open(ALLOCATOR_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    ck_assert(file >= 0 && ftruncate(file, sizeof(struct allocator)) == 0);
    struct allocator *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ck_assert(shared != MAP_FAILED);
    close(file);
    return shared;
}
