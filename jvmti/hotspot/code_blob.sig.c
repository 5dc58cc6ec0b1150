#include "jvmti/hotspot/code_blob.h"

#include <string.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/vm_structs.h"

/* The address of the HeapBlock that holds pc, or 0. A code heap's segment map has a byte for each segment,
 * which says how far to go back towards the block's start (heap.cpp). */
static uintptr_t block_at(const struct code_heap *code_heap, uintptr_t pc)
{
    enum { FREE_SEGMENT = 0xff, MAX_HOPS = 16384 };
    uintptr_t segment = (pc - code_heap->begin) >> code_heap->segment_shift;
    for (int hop = 0; hop < MAX_HOPS; hop++) {
        uint8_t back;
        if (!safe_read(code_heap->segment_map + segment, &back, 1) || back == FREE_SEGMENT || back > segment)
            return 0;
        if (back == 0)
            return code_heap->begin + (segment << code_heap->segment_shift);
        segment -= back;
    }
    return 0;
}

static struct blob describe(uintptr_t address)
{
    enum { MAX_FRAME_WORDS = 1 << 17 };
    uint32_t words = safe_read_u32(address + layout.blob.frame_words);
    struct blob blob = {.kind = BLOB_STUB,
                        .address = address,
                        .frame_bytes = words < MAX_FRAME_WORDS ? words * sizeof(uintptr_t) : 0};
    uintptr_t name = safe_read_word(safe_read_word(address + layout.blob.name));
    if (memcmp(&name, "nmethod", sizeof name) == 0)
        blob.kind = BLOB_COMPILED;
    /* The linker methods of method handles have a wrapper's name, but no frame: they only jump to their
     * target. */
    else if (memcmp(&name, "native nmethod", sizeof name) == 0 && blob.frame_bytes > 0)
        blob.kind = BLOB_WRAPPER;
    return blob;
}

struct blob blob_at(uintptr_t pc)
{
    for (unsigned i = 0; i < layout.code.heap_count; i++) {
        const struct code_heap *code_heap = &layout.code.heaps[i];
        if (pc < code_heap->begin || pc >= safe_read_word(code_heap->end_at))
            continue;
        uintptr_t block = block_at(code_heap, pc);
        if (block && safe_read_u8(block + layout.code.block_used))
            return describe(block + layout.code.block_size);
    }
    return (struct blob){.kind = BLOB_NONE};
}

uintptr_t blob_section(uintptr_t blob, const struct nmethod_section *section)
{
    uintptr_t base = section->pointer == VM_ABSENT ? blob : safe_read_word(blob + section->pointer);
    if (section->offset != VM_ABSENT)
        base += safe_read_u32(blob + section->offset);
    if (section->short_offset != VM_ABSENT)
        base += safe_read_u16(blob + section->short_offset);
    return base;
}

bool blob_name_has(const struct blob *blob, const char *word)
{
    char name[48] = {0};
    return safe_read(safe_read_word(blob->address + layout.blob.name), name, sizeof name - 1) &&
           strstr(name, word);
}

bool blob_is_deopt_handler(const struct blob *blob, uintptr_t pc)
{
    return blob->kind == BLOB_COMPILED &&
           (pc == blob_section(blob->address, &layout.nmethod.deopt_handler) ||
            pc == blob_section(blob->address, &layout.nmethod.deopt_mh_handler));
}
