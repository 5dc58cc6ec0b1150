#include "base/oom.h"

static _Atomic uint64_t count;

void oom_note(void)
{
    count++;
}

void *oom_check(void *block)
{
    if (!block)
        oom_note();
    return block;
}

uint64_t oom_count(void)
{
    return count;
}
