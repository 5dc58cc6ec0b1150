#include "jvmti/locks/places.h"

#include "base/hash.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/unwind/frame_objects.h"

/* HotSpot begins each thread's stack at one of eight offsets, which are multiples of 128 (os_linux.cpp). So
 * the same frames have several depths, and other frames often have one of those too. */
enum { OFFSET_STEP = 128, MAX_OFFSET = 7 * OFFSET_STEP, DEPTH_RANGE = 1024 };

enum { NEIGHBOURS = 4 }; /* the entries in which a hash may be */

static uintptr_t bytes_in_chunks(uintptr_t virtual_thread)
{
    enum { MAX_CHUNKS = 16 };
    uintptr_t words = 0;
    uintptr_t chunk = vthread_newest_chunk(virtual_thread);
    for (int i = 0; chunk > OOP_NEEDS_BARRIER && i < MAX_CHUNKS; i++) {
        words += heap_int_field(chunk, vthread_layout.size) - heap_int_field(chunk, vthread_layout.sp);
        chunk = heap_object_field(chunk, vthread_layout.parent);
    }
    return words * sizeof words;
}

struct thread_place place_of(const struct jvm_thread *thread)
{
    if (thread->virtual.serial && thread->carried)
        return (struct thread_place){0};
    if (thread->virtual.serial)
        return (struct thread_place){.depth = bytes_in_chunks(thread->virtual.object), .is_known = true};
    struct jvm_frame_anchor anchor = java_thread_anchor(thread->id);
    return (struct thread_place){.depth = anchor.sp ? java_thread_stack_end(thread->id) - anchor.sp : 0,
                                 .pc = anchor.pc,
                                 .is_known = !anchor_says_in_java(&anchor)};
}

static uint64_t exact_hash(struct thread_place place)
{
    return hash_word(hash_word(1, place.depth), place.pc);
}

/* The same frames have this hash in one of three neighbouring ranges, whatever the offset. */
static uint64_t rough_hash(struct thread_place place, uintptr_t range)
{
    return hash_word(hash_word(hash_word(2, place.depth % OFFSET_STEP), range), place.pc);
}

static bool has_hash(const struct owner_places *places, uint64_t hash)
{
    for (uint64_t i = 0; i < NEIGHBOURS; i++)
        if (places->entries[(hash + i) % OWNER_PLACES].hash == hash)
            return true;
    return false;
}

/* Replaces the oldest entry. */
static void add_hash(struct owner_places *places, uint64_t hash, int64_t now_ns)
{
    struct owner_place *chosen = &places->entries[hash % OWNER_PLACES];
    for (uint64_t i = 1; i < NEIGHBOURS && chosen->hash != hash; i++) {
        struct owner_place *entry = &places->entries[(hash + i) % OWNER_PLACES];
        if (entry->hash == hash || entry->found_ns < chosen->found_ns)
            chosen = entry;
    }
    *chosen = (struct owner_place){hash, now_ns};
}

static bool is_sample_of_crowd(uint64_t place_hash, const struct slot_round *round)
{
    enum { FIRST_THREADS = 4, ONE_IN = 64, CROWDS = 1024 };
    static struct crowd {
        uint64_t hash;
        uint32_t threads;
    } crowds[CROWDS];
    uint64_t hash = hash_word(place_hash, round->serial);
    struct crowd *crowd = &crowds[hash % CROWDS];
    if (crowd->hash != hash)
        *crowd = (struct crowd){.hash = hash};
    crowd->threads++;
    if (crowd->threads <= FIRST_THREADS)
        return true;
    /* Probes skip the rest of a crowd, since the counting round samples it. */
    bool is_probe = round->seed != 0;
    return !is_probe && crowd->threads % ONE_IN == 0; /* the order is random */
}

/* The top frames tell an owner from a crowd that has its depth by chance. They cost a few times as much as
 * the place. */
bool is_worth_asking(const struct owner_places *places, const struct jvm_thread *thread,
                     struct thread_place place, const struct slot_round *round)
{
    if (!place.is_known)
        return true;
    uint64_t hash = exact_hash(place);
    if (!thread->virtual.serial) {
        if (!has_hash(places, rough_hash(place, place.depth / DEPTH_RANGE)))
            return is_sample_of_crowd(hash, round);
        hash = hash_of_top_frames(thread->id);
    }
    return !hash || has_hash(places, hash) || is_sample_of_crowd(hash, round);
}

void owner_places_add(struct owner_places *places, const struct jvm_thread *thread, struct thread_place place,
                      int64_t now_ns)
{
    uint64_t hash = thread->virtual.serial ? exact_hash(place) : hash_of_top_frames(thread->id);
    /* If an idle worker has taken a task meanwhile, to note its place would have us ask all idle workers. */
    if (exact_hash(place_of(thread)) != exact_hash(place))
        return;
    if (hash)
        add_hash(places, hash, now_ns);
    if (thread->virtual.serial)
        return;
    uintptr_t least_depth = place.depth > MAX_OFFSET ? place.depth - MAX_OFFSET : 0;
    for (uintptr_t range = least_depth / DEPTH_RANGE; range <= (place.depth + MAX_OFFSET) / DEPTH_RANGE;
         range++)
        add_hash(places, rough_hash(place, range), now_ns);
}

void owner_places_forget_before(struct owner_places *places, int64_t time_ns)
{
    for (size_t i = 0; i < OWNER_PLACES; i++)
        if (places->entries[i].found_ns < time_ns)
            places->entries[i].hash = 0;
}
