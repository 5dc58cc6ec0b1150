/* Finds the readers of a ReentrantReadWriteLock. The lock names its first reader. Each other reader counts
 * its holds in a ThreadLocal of the lock. */
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/locks/owners.h"

#define SYNC JUC "locks/ReentrantReadWriteLock$Sync"

/* The count is the upper half of the state, which is an int up to JDK 24 and then a long. */
uint32_t read_hold_count(uintptr_t synchronizer)
{
    if (!object_is_a(synchronizer, SYNC))
        return 0;
    uintptr_t state = object_field_address(synchronizer, "state", 'I');
    if (state)
        return safe_read_u32(state) >> 16;
    state = object_field_address(synchronizer, "state", 'J');
    return state ? (uint32_t)(safe_read_word(state) >> 32) : 0;
}

/* A claim's lock is the ThreadLocal here, since that does not lead back to the synchronizer. */
static void ask_for_read_holds(struct census *census, const struct jvm_thread *thread, uintptr_t object)
{
    (void)thread;
    uintptr_t table = thread_locals_table(object);
    bool needs_healing = table == OOP_NEEDS_BARRIER;
    struct references entries = references_of(table, MAX_THREAD_LOCALS);
    for (uint32_t i = 0; i < entries.count; i++) {
        uintptr_t entry = reference_at(references_address(entries, i));
        uintptr_t counter = object_follow(entry, "value");
        needs_healing |= counter == OOP_NEEDS_BARRIER;
        if (!object_is_a(counter, SYNC "$HoldCounter"))
            continue;
        struct jvm_witness count = witness_of_int(object_field_address(counter, "count", 'I'));
        struct claim claim = {.lock = object_follow(entry, "referent"),
                              .object = counter,
                              .weight = (uint32_t)count.value,
                              .ownership = {.witnesses = {count}}};
        needs_healing |= claim.lock == OOP_NEEDS_BARRIER;
        if (claim.weight > 0)
            census_add(census, &claim);
    }
    if (needs_healing)
        zgc_heal_request_paths();
}

static struct census census_of_readers;
const struct census_kind later_readers = {
    .census = &census_of_readers, .ask = ask_for_read_holds, .trusts_witnesses = true, .asks_virtual = true};
