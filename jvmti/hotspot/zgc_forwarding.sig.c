#include "jvmti/hotspot/zgc_forwarding.h"

#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"

struct zgc_forwarding zgc_forwarding;

/* The ZForwarding of the address's page, or 0 if the page's objects stay where they are. */
static uintptr_t forwarding_of(enum zgc_generation generation, uintptr_t address)
{
    uintptr_t granule = (address & zgc_forwarding.offset_mask) >> zgc_forwarding.granule_shift;
    if (granule >= zgc_forwarding.granules)
        return 0;
    return safe_read_word(zgc_forwarding.tables[generation] + granule * sizeof granule);
}

/* Thomas Wang's hash of 32 bits, which ZGC uses for these tables. */
static uint32_t hash_of_index(uint32_t index)
{
    uint32_t hash = index * 32767 - 1;
    hash = (hash ^ hash >> 12) * 5;
    hash = (hash ^ hash >> 4) * 2057;
    return hash ^ hash >> 16;
}

/* The new address, or 0 if no object has been moved from there. A ZForwarding is a hash table with linear
 * probing. An entry has a bit for being in use, then the new offset, and then the index of the old one in
 * its page (zForwardingEntry.hpp). */
static uintptr_t look_up(uintptr_t forwarding, uintptr_t address)
{
    enum { OFFSET_BITS = 45, MAX_PROBES = 256 };
    const struct zgc_forwarding *z = &zgc_forwarding;
    uintptr_t index = ((address & z->offset_mask) - safe_read_word(forwarding + z->start)) >>
                      safe_read_word(forwarding + z->alignment_shift) % 64;
    uintptr_t mask = safe_read_word(forwarding + z->entry_count) - 1;
    uintptr_t first = hash_of_index((uint32_t)index);
    for (uintptr_t i = 0; i < MAX_PROBES; i++) {
        uint64_t entry = safe_read_word(forwarding + z->entries + ((first + i) & mask) * sizeof entry);
        if (!(entry & 1))
            return 0;
        if (entry >> (OFFSET_BITS + 1) != index)
            continue;
        return (address & ~z->offset_mask) | (entry >> 1 & z->offset_mask);
    }
    return 0;
}

static uintptr_t forward(enum zgc_generation generation, uintptr_t address)
{
    uintptr_t forwarding = forwarding_of(generation, address);
    return forwarding ? look_up(forwarding, address) : address;
}

/* Which of the four remap bits is set. A young relocation flips the low bit of this number for good
 * references, and an old relocation flips the high bit (zAddress.cpp). */
static unsigned remap_index(uintptr_t colours)
{
    enum { REMAP_SHIFT = 12 };
    return (unsigned)__builtin_ctzl(zgc_remap_bits(colours) >> REMAP_SHIFT | 8);
}

/* The generation whose relocation the reference has missed. If it has missed one of each, a field that has
 * both remembered bits leads from old to old, and otherwise only one table has the page
 * (ZBarrier::remap_generation). */
static enum zgc_generation generation_of(uintptr_t reference, uintptr_t old_address, uintptr_t bad_mask)
{
    enum { YOUNG_FLIP = 1, OLD_FLIP = 2, REMEMBERED_BITS = 0x30 };
    unsigned flips = remap_index(reference) ^ remap_index(~bad_mask);
    if (flips == YOUNG_FLIP)
        return ZGC_YOUNG;
    if (flips == OLD_FLIP || (reference & REMEMBERED_BITS) == REMEMBERED_BITS)
        return ZGC_OLD;
    return forwarding_of(ZGC_YOUNG, old_address) ? ZGC_YOUNG : ZGC_OLD;
}

uintptr_t zgc_forward_reference(uintptr_t reference, uintptr_t old_address, uintptr_t bad_mask)
{
    const struct zgc_forwarding *z = &zgc_forwarding;
    if (!z->is_known)
        return 0;
    if (z->tables[ZGC_YOUNG] != z->tables[ZGC_OLD])
        return forward(generation_of(reference, old_address, bad_mask), old_address);
    /* Without generations, a reference may be bad only because it has yet to be marked. */
    uintptr_t address = (reference & z->offset_mask) | safe_read_word(z->good_mask_at);
    return reference & safe_read_word(z->weak_bad_mask_at) ? forward(ZGC_OLD, address) : address;
}

uintptr_t zgc_forward_address(uintptr_t address)
{
    for (int generation = 0; zgc_forwarding.is_known && generation < ZGC_GENERATIONS; generation++) {
        uintptr_t forwarding = forwarding_of(generation, address);
        uintptr_t moved = forwarding ? look_up(forwarding, address) : 0;
        if (moved)
            return moved;
    }
    return address;
}
