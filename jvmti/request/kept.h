/* Keeps the address of an object from one tick to the next, for as long as gc_count() stays the same. */
#pragma once

#include "jvmti/hotspot/heap.h"

/* Whether all that has been read since gc_count() gave this value is valid. */
static inline bool reads_hold(uint32_t gcs)
{
    return no_gc_since(gcs);
}

struct kept {
    uintptr_t address, type;
};

static inline struct kept keep_object(uintptr_t object)
{
    if (object <= OOP_NEEDS_BARRIER)
        return (struct kept){0};
    return (struct kept){.address = object, .type = heap_class_of(object)};
}

/* The object's address now, or 0 if it is lost. Shenandoah moves objects long after it has counted the
 * collection. The old copy points to the new one until its memory is used again. */
static inline uintptr_t kept_address(struct kept kept)
{
    enum { FORWARDED = 3 }; /* in a header's lowest bits (markWord.hpp) */
    if (!heap.forwards || !kept.address)
        return kept.address;
    uintptr_t header = safe_read_word(kept.address);
    uintptr_t address = (header & FORWARDED) == FORWARDED ? header ^ FORWARDED : kept.address;
    return heap_class_of(address) == kept.type ? address : 0;
}
