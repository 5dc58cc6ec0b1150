#include "agent/vthread/births.h"

void births_add_pass(struct births *births, uint64_t tick, int64_t next_serial)
{
    if (next_serial == 0)
        return;
    size_t index = births->count++ % BIRTH_PASSES;
    births->passes[index].tick = tick;
    births->passes[index].next_serial = next_serial;
}

bool births_find(const struct births *births, int64_t serial, uint64_t *tick)
{
    size_t low = births->count > BIRTH_PASSES ? births->count - BIRTH_PASSES : 0;
    if (births->count == 0 || births->passes[low % BIRTH_PASSES].next_serial > serial)
        return false;
    size_t high = births->count - 1; /* also for a thread that was made during the latest pass */
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (births->passes[middle % BIRTH_PASSES].next_serial > serial)
            high = middle;
        else
            low = middle;
    }
    *tick = births->passes[high % BIRTH_PASSES].tick;
    return true;
}
