#include "jvmti/hotspot/zgc_forwarding.h"

#include <stdio.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/vm_structs.h"

/* JDK 21 to 23 have both kinds of ZGC, and the names of the non-generational kind begin with X there. */
struct names {
    struct vm_needs needs;
    char letter;
};

static uintptr_t field_of(struct names *names, const char *type, const char *field)
{
    char name[64];
    snprintf(name, sizeof name, "%c%s", names->letter, type);
    return vm_need_field(&names->needs, name, field);
}

static uintptr_t size_of(struct names *names, const char *type)
{
    char name[64];
    snprintf(name, sizeof name, "%c%s", names->letter, type);
    return vm_need_type_size(&names->needs, name);
}

static uintptr_t address_of_global(struct names *names, const char *global)
{
    char name[64];
    snprintf(name, sizeof name, "_%c%s", names->letter, global);
    uintptr_t globals = safe_read_word(field_of(names, "GlobalsForVMStructs", "_instance_p"));
    return safe_read_word(globals + field_of(names, "GlobalsForVMStructs", name));
}

/* A ZForwardingTable is a length and a pointer to an array (zGranuleMap.hpp). */
static void read_table(struct names *names, enum zgc_generation generation, uintptr_t table)
{
    uintptr_t map = table + field_of(names, "ForwardingTable", "_map");
    zgc_forwarding.granules = safe_read_word(map);
    zgc_forwarding.tables[generation] =
        safe_read_word(map + field_of(names, "GranuleMapForForwarding", "_map"));
}

/* The generations are parts of the ZHeap that are not exported. Each has a byte for its id, pointers to the
 * heap's page allocator and page table, and then its forwarding table (zGeneration.hpp). That table is no
 * longer than the page table. */
static void find_tables_of_generations(struct names *names, uintptr_t z_heap)
{
    const uintptr_t word = sizeof word;
    uintptr_t allocator = z_heap + field_of(names, "Heap", "_page_allocator");
    uintptr_t page_table = z_heap + field_of(names, "Heap", "_page_table");
    uintptr_t max_length = safe_read_word(page_table + field_of(names, "PageTable", "_map"));
    uintptr_t end = z_heap + size_of(names, "Heap");
    for (uintptr_t at = z_heap + word; at < end && !names->needs.missing; at += word) {
        uintptr_t length = safe_read_word(at + 2 * word);
        uint8_t id = safe_read_u8(at - word);
        if (safe_read_word(at) == allocator && safe_read_word(at + word) == page_table && length > 0 &&
            length <= max_length && id < ZGC_GENERATIONS)
            read_table(names, id, at + 2 * word);
    }
}

void zgc_forwarding_init(bool has_generations)
{
    struct error unused;
    struct names names = {.needs.err = &unused, .letter = 'Z'};
    if (!has_generations && vm_type_size("XForwarding") != VM_ABSENT)
        names.letter = 'X';
    struct zgc_forwarding *z = &zgc_forwarding;
    uintptr_t z_heap = safe_read_word(vm_need_field(&names.needs, "Universe", "_collectedHeap")) +
                       field_of(&names, "CollectedHeap", "_heap");
    if (has_generations) {
        find_tables_of_generations(&names, z_heap);
    } else {
        read_table(&names, ZGC_OLD, z_heap + field_of(&names, "Heap", "_forwarding_table"));
        z->tables[ZGC_YOUNG] = z->tables[ZGC_OLD];
        z->good_mask_at = address_of_global(&names, "AddressGoodMask");
        z->weak_bad_mask_at = address_of_global(&names, "AddressWeakBadMask");
    }
    z->offset_mask = safe_read_word(address_of_global(&names, "AddressOffsetMask"));
    z->granule_shift = vm_need_constant(&names.needs, "ZGranuleSizeShift") % 64;
    z->start = field_of(&names, "Forwarding", "_virtual"); /* a range, which begins with its start */
    z->alignment_shift = field_of(&names, "Forwarding", "_object_alignment_shift");
    z->entry_count = field_of(&names, "Forwarding", "_entries") +
                     field_of(&names, "AttachedArrayForForwarding", "_length");
    z->entries = size_of(&names, "Forwarding"); /* they follow the object (zAttachedArray.inline.hpp) */
    z->is_known = !names.needs.missing && z->tables[ZGC_YOUNG] && z->tables[ZGC_OLD];
}
