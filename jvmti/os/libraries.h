/* The shared libraries of this process. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A handler may read a slot while it is being reused. It then gets nonsense, which peek makes harmless, and
 * a serial that no longer holds. */
struct library {
    _Atomic uintptr_t begin;       /* of the mapping, where the ELF header is */
    _Atomic uintptr_t end;         /* 0 if the slot is free */
    _Atomic uintptr_t frame_index; /* .eh_frame_hdr, or 0 */
    _Atomic uint64_t serial;
    /* Not for handlers: */
    uintptr_t bias;    /* added to the addresses in the file */
    uintptr_t dynamic; /* PT_DYNAMIC, or 0 */
    uint64_t identity;
    char *path;
    struct elf_symbols *symbols; /* read when first needed */
    bool seen;
};

/* Each library takes two mappings or more, and Linux allows a process 65,530 by default. Slots that were
 * never used take no memory. */
enum { MAX_LIBRARIES = 32768 };

extern struct library libraries[MAX_LIBRARIES];
extern _Atomic unsigned library_slots;     /* in use, now or before */
extern _Atomic uint32_t libraries_changes; /* counts the loads and unloads that were found */

extern _Atomic bool libraries_stale; /* a walk has met code that is in none of them */

/* NULL if there is none. Signal-safe. */
struct library *library_at(uintptr_t address);

/* False if the library has been unloaded since the table was updated. Not signal-safe. */
bool library_is_loaded(const struct library *library);
