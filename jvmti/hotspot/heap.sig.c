#include "jvmti/hotspot/heap.h"

#include "base/hash.h"
#include "jvmti/arch/arch.h"
#include "jvmti/arch/safe_read.h"
#include "jvmti/hotspot/layout.h"
#include "jvmti/hotspot/zgc_forwarding.h"

struct heap heap;

/* ZGC counts a collection when it begins to mark, but moves objects later, when its colours change. */
uint32_t gc_count(void)
{
    uint32_t count = safe_read_u32(layout.gc_count_at);
    if (!heap.zgc_bad_mask_at)
        return count;
    return count ^ (uint32_t)hash_word(0, safe_read_word(heap.zgc_bad_mask_at));
}

bool no_gc_since(uint32_t gcs)
{
    return !safe_read_u8(heap.gc_active_at) && gc_count() == gcs;
}

/* Turns an uncompressed reference into an object's address, as the collector's load barrier would. */
static uintptr_t resolve(uintptr_t reference)
{
    enum { FORWARDED = 3 }; /* in a header's lowest bits (markWord.hpp) */
    if (heap.zgc_bad_mask_at) {
        /* A null of generational ZGC has colours too, in the low 16 bits (zAddress.hpp). */
        if (heap.zgc_load_shift_at && reference >> 16 == 0)
            return 0;
        uintptr_t bad_mask = safe_read_word(heap.zgc_bad_mask_at);
        if (!(reference & bad_mask))
            return heap_unhealed(reference);
        uintptr_t object = zgc_forward_reference(reference, heap_unhealed(reference), bad_mask);
        return object ? object : OOP_NEEDS_BARRIER;
    }
    uintptr_t header = heap.forwards && reference ? safe_read_word(reference) : 0;
    return (header & FORWARDED) == FORWARDED && header != FORWARDED ? header ^ FORWARDED : reference;
}

static uintptr_t decode_narrow(const struct narrow_encoding *encoding, uintptr_t narrow)
{
    return narrow ? encoding->base + (narrow << encoding->shift) : 0;
}

/* Reads a reference from a slot outside the heap, where references are never compressed. */
static uintptr_t heap_root(uintptr_t slot)
{
    return slot > OOP_NEEDS_BARRIER ? resolve(safe_read_word(slot)) : slot;
}

uintptr_t heap_field(uintptr_t object, uintptr_t offset)
{
    if (object <= OOP_NEEDS_BARRIER)
        return object;
    if (heap.references.on)
        return resolve(decode_narrow(&heap.references, safe_read_u32(object + offset)));
    return resolve(safe_read_word(object + offset));
}

/* Generational ZGC colours the references in a StackChunk once it has visited the chunk. */
uintptr_t heap_frame_reference(uintptr_t word)
{
    enum { ADDRESS_BITS = 48 };
    bool has_no_colour = heap.zgc_load_shift_at && word >> ADDRESS_BITS == 0;
    return has_no_colour ? zgc_forward_address(word) : resolve(word);
}

uintptr_t heap_handle(uintptr_t address)
{
    return heap_root(heap.has_handles ? safe_read_word(address) : address);
}

/* Non-generational ZGC maps the heap once for each colour, so the reference is an address already.
 * Generational ZGC has the colours below the address. */
uintptr_t heap_unhealed(uintptr_t reference)
{
    const uintptr_t remap_bits = 0xf000;
    if (!heap.zgc_load_shift_at || !(reference & remap_bits))
        return reference;
    return reference >> zgc_address_shift(reference);
}

uintptr_t heap_handle_unhealed(uintptr_t address)
{
    return heap_unhealed(safe_read_word(heap.has_handles ? safe_read_word(address) : address));
}

uintptr_t heap_thread_object(uintptr_t id)
{
    return heap_handle(id + heap.object_in_thread);
}

/* ZGC stores local references without a colour, or with a colour that needs no check while the thread goes in
 * and out of the JVM. */
uintptr_t heap_local(jobject reference)
{
    uintptr_t object = reference ? safe_read_word((uintptr_t)reference) : 0;
    return heap.zgc_bad_mask_at ? object : resolve(object);
}

uintptr_t heap_global(jobject reference)
{
    const uintptr_t tag_bits = 3; /* jniHandles.hpp */
    return heap_root((uintptr_t)reference & ~tag_bits);
}

uint32_t heap_array_length(uintptr_t array)
{
    return safe_read_u32(array + heap.length_in_array);
}

uintptr_t heap_array_items(uintptr_t array)
{
    return array + (safe_read_u32(heap_class_of(array) + heap.layout_helper) >> 16 & 0xff); /* klass.hpp */
}

uintptr_t heap_instance_bytes(uintptr_t type)
{
    return safe_read_u32(type + heap.layout_helper) & ~UINT32_C(7);
}

uintptr_t heap_class_of(uintptr_t object)
{
    if (heap.compact_headers)
        return decode_narrow(&heap.classes, safe_read_word(object) >> heap.class_shift);
    if (heap.classes.on)
        return decode_narrow(&heap.classes, safe_read_u32(object + heap.class_in_object));
    return safe_read_word(object + heap.class_in_object);
}
