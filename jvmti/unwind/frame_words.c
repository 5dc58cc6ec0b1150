#include "jvmti/unwind/frame_words.h"

#include "base/clock.h"
#include "base/hash.h"
#include "jvmti/arch/arch.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/vm_structs.h"

struct range {
    uintptr_t begin, end;
};

static struct range find_reserved_heap(void)
{
    if (heap.zgc_bad_mask_at)
        return (struct range){ZGC_HEAP_BEGIN, ZGC_HEAP_END};
    uintptr_t region =
        safe_read_word(vm_field("Universe", "_collectedHeap")) + vm_field("CollectedHeap", "_reserved");
    uintptr_t begin = safe_read_word(region + vm_field("MemRegion", "_start"));
    uintptr_t words = safe_read_word(region + vm_field("MemRegion", "_word_size"));
    return (struct range){begin, begin + words * sizeof words};
}

static bool is_in_heap(uintptr_t address)
{
    static struct range reserved;
    static bool is_known;
    if (!is_known)
        reserved = find_reserved_heap();
    is_known = true;
    return address >= reserved.begin && address < reserved.end;
}

/* A word that is left over in a stack can point to the old copy of an object that has been moved. Its fields
 * are out of date, and its header points to the new copy (markWord.hpp). */
static bool is_old_copy(uintptr_t header)
{
    enum { FORWARDED = 3 };
    return (header & FORWARDED) == FORWARDED;
}

uintptr_t widen_reference(uint32_t narrow)
{
    return narrow ? heap.references.base + ((uintptr_t)narrow << heap.references.shift) : 0;
}

/* Much of the reserved heap is not mapped, and a fault is slow. So the regions that faulted are remembered
 * until the epoch changes. */
uintptr_t object_of_word(uintptr_t word, uint64_t epoch)
{
    enum { UNMAPPED_REGIONS = 1024, REGION_BITS = 18 };
    static uint64_t unmapped[UNMAPPED_REGIONS];
    if (!is_in_heap(word) || word % sizeof word != 0)
        return 0;
    /* A common word, -1, widens to the heap's last word. The class of an object there would lie outside. */
    if (!is_in_heap(word + sizeof word))
        return 0;
    uintptr_t object = heap.zgc_bad_mask_at ? heap_frame_reference(word) : word;
    uint64_t hash = hash_word(epoch, object >> REGION_BITS);
    uintptr_t header;
    if (object <= OOP_NEEDS_BARRIER || unmapped[hash % UNMAPPED_REGIONS] == hash)
        return 0;
    if (!safe_read(object, &header, sizeof header)) {
        unmapped[hash % UNMAPPED_REGIONS] = hash;
        return 0;
    }
    if (!is_old_copy(header))
        return object;
    object = heap.forwards ? heap_frame_reference(word) : 0;
    return is_in_heap(object) ? object : 0;
}

uint64_t word_epoch(void)
{
    return hash_word(gc_count(), (uint64_t)(monotonic_ns() / (250 * NS_PER_MS)));
}

/* Once the collector has visited a StackChunk, its references are encoded as others in the heap are. */
uintptr_t object_of_chunk_word(uintptr_t word, uint64_t epoch)
{
    if (is_in_heap(word))
        return object_of_word(word, epoch);
    if (heap.references.on)
        return word >> 32 ? 0 : object_of_word(widen_reference((uint32_t)word), epoch);
    uintptr_t object =
        heap.zgc_load_shift_at && is_in_heap(heap_unhealed(word)) ? heap_frame_reference(word) : 0;
    return is_in_heap(object) ? object : 0;
}
