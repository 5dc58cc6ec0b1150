#include "base/memory/oom.h"

static _Atomic uint64_t count;

void shortage_note(void)
{
    count++;
}

void *shortage_watch(void *block)
{
    if (!block)
        shortage_note();
    return block;
}

uint64_t shortage_count(void)
{
    return count;
}
