/* Finds where ZGC has moved an object, as its load barrier does, but only by reading. ZGC keeps a forwarding
 * table for each page that it has emptied, until its next marking has updated all references. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum zgc_generation { ZGC_YOUNG, ZGC_OLD, ZGC_GENERATIONS };

/* Members are byte offsets unless they say otherwise. */
struct zgc_forwarding {
    bool is_known;
    /* For each generation, the address of an array with a ZForwarding for each granule of the heap. Without
     * generations, both are the same. */
    uintptr_t tables[ZGC_GENERATIONS];
    uintptr_t granules, granule_shift;
    uintptr_t offset_mask;                    /* the bits of an address that are its offset in the heap */
    uintptr_t good_mask_at, weak_bad_mask_at; /* addresses of globals; only without generations */
    uintptr_t start, alignment_shift, entry_count, entries; /* in a ZForwarding */
};

extern struct zgc_forwarding zgc_forwarding;

/* Call it only if the collector is ZGC. Leaves is_known false if the tables cannot be found, as on JDK 11. */
void zgc_forwarding_init(bool has_generations);

/* The functions below are signal-safe. */

/* The current address for a reference with a bad colour, whose address is old_address. 0 if the object is
 * about to be moved, or if the tables are not known. */
uintptr_t zgc_forward_reference(uintptr_t reference, uintptr_t old_address, uintptr_t bad_mask);

/* The same for an address in a frame. Generational ZGC gives those no colour, and updates a frame only when
 * it is next used or marked. So an address counts as old if an object has been moved from exactly there. */
uintptr_t zgc_forward_address(uintptr_t address);
