#include "jvmti/os/libraries.h"

#include <stddef.h>

struct library libraries[MAX_LIBRARIES];
_Atomic unsigned library_slots;
_Atomic uint32_t libraries_changes;
_Atomic bool libraries_stale = true;

struct library *library_at(uintptr_t address)
{
    for (unsigned i = 0, count = library_slots; i < count; i++)
        if (address < libraries[i].end && address >= libraries[i].begin)
            return &libraries[i];
    return NULL;
}
