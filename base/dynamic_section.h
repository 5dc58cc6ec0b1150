/* Reads the dynamic section of a loaded library (elf(5)). bias is what the loader has added to its addresses.
 */
#pragma once

#include <link.h>
#include <stdint.h>

/* The value of an entry, or 0 if there is none. */
static inline uintptr_t dynamic_value(const ElfW(Dyn) * section, int tag)
{
    for (const ElfW(Dyn) *entry = section; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static inline uintptr_t distance_between(uintptr_t one, uintptr_t other)
{
    return one > other ? one - other : other - one;
}

/* The address that an entry's value stands for, or 0 for 0. glibc adds the bias to such entries, except in
 * the vDSO, and musl never does. The right address is the one nearer to the section. The value's size tells
 * nothing, since gVisor's vDSO is linked for an address far above its real one. */
static inline uintptr_t dynamic_address(uintptr_t value, uintptr_t bias, uintptr_t section)
{
    if (!value)
        return 0;
    return distance_between(value + bias, section) < distance_between(value, section) ? value + bias : value;
}
