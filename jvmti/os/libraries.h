/* The table of this process's shared libraries. jvm_update_libraries updates it, and signal handlers read it
 * without a lock. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A slot of the table. A handler may read a slot while the slot is being reused. The addresses are then
 * wrong, which safe_read makes harmless, and the frame is later refused because its serial does not match. */
struct library {
    _Atomic uintptr_t begin;       /* of the mapping, where the ELF header is */
    _Atomic uintptr_t end;         /* 0 if the slot is free */
    _Atomic uintptr_t frame_index; /* .eh_frame_hdr, or 0 */
    _Atomic uint64_t serial;       /* different for each library that was ever in the table */
    /* Not for handlers: */
    uintptr_t bias;    /* added to the addresses in the file */
    uintptr_t dynamic; /* PT_DYNAMIC, or 0 */
    uint64_t identity; /* a hash of the ELF header and its address */
    char *path;
    struct elf_symbols *symbols; /* read when first needed */
    bool seen;                   /* by the update that is under way */
};

/* Each library takes two mappings or more, and Linux allows a process 65,530 by default. Slots that were
 * never used take no memory. */
enum { MAX_LIBRARIES = 32768 };

extern struct library libraries[MAX_LIBRARIES];
extern _Atomic unsigned library_slots;     /* the number of slots that were ever used */
extern _Atomic uint32_t libraries_changes; /* counts the updates that found a load or an unload */

extern _Atomic bool libraries_stale; /* a walk has met code that is in no known library */

/* The library that holds address, or NULL. Signal-safe. */
struct library *library_at(uintptr_t address);

/* False if the library has been unloaded since the table was updated. Not signal-safe. */
bool library_is_loaded(const struct library *library);
