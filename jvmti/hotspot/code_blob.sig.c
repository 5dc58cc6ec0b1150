#include "jvmti/hotspot/code_blob.h"

#include <string.h>

#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/vm_structs.h"

/* A heap's map has a byte for each segment: how far to go back towards the block's start (heap.cpp). */
static uintptr_t block_at(const struct code_heap *heap, uintptr_t pc)
{
    enum { FREE_SEGMENT = 0xff, MAX_HOPS = 16384 };
    uintptr_t segment = (pc - heap->begin) >> heap->segment_shift;
    for (int hop = 0; hop < MAX_HOPS; hop++) {
        uint8_t back;
        if (!safe_read(heap->segment_map + segment, &back, 1) || back == FREE_SEGMENT || back > segment)
            return 0;
        if (back == 0)
            return heap->begin + (segment << heap->segment_shift);
        segment -= back;
    }
    return 0;
}

static struct blob describe(uintptr_t address)
{
    enum { MAX_FRAME_WORDS = 1 << 17 };
    uint32_t words = safe_read_u32(address + layout.blob.frame_words);
    struct blob blob = {BLOB_STUB, address, words < MAX_FRAME_WORDS ? words * sizeof(uintptr_t) : 0};
    uintptr_t name = safe_read_word(safe_read_word(address + layout.blob.name));
    if (memcmp(&name, "nmethod", sizeof name) == 0)
        blob.kind = BLOB_COMPILED;
    /* The linkers of method handles have a wrapper's name, but only jump on. */
    else if (memcmp(&name, "native nmethod", sizeof name) == 0 && blob.frame_bytes > 0)
        blob.kind = BLOB_WRAPPER;
    return blob;
}

struct blob blob_at(uintptr_t pc)
{
    for (unsigned i = 0; i < layout.code.heap_count; i++) {
        const struct code_heap *heap = &layout.code.heaps[i];
        if (pc < heap->begin || pc >= safe_read_word(heap->end_at))
            continue;
        uintptr_t block = block_at(heap, pc);
        if (block && safe_read_u8(block + layout.code.block_used))
            return describe(block + layout.code.block_size);
    }
    return (struct blob){BLOB_NONE, 0, 0};
}

uintptr_t blob_section(uintptr_t blob, const struct nmethod_section *part)
{
    uintptr_t base = part->pointer == VM_ABSENT ? blob : safe_read_word(blob + part->pointer);
    if (part->offset != VM_ABSENT)
        base += safe_read_u32(blob + part->offset);
    if (part->short_offset != VM_ABSENT)
        base += safe_read_u16(blob + part->short_offset);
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
