/* Lists the holders of all connections of a pool, from the claims that the census has already. */
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/witness.h"
#include "jvmti/locks/owners.h"

static bool is_claimed_earlier(const struct census *census, const struct claim *claim)
{
    for (const struct claim *other = census->claims; other < claim; other++)
        if (other->object == claim->object && witnesses_hold(&other->ownership))
            return true;
    return false;
}

size_t jvm_connection_holders(const struct jvm_lock *pool, struct jvm_thread *holders, size_t capacity)
{
    const struct census *census = held_connections.census;
    if (census->gc_count != pool->gc_count)
        return 0;
    size_t count = 0;
    uint32_t total = 0;
    for (const struct claim *claim = census->claims; claim < census->claims + census->claim_count; claim++) {
        if (claim->lock != pool->address || !witnesses_hold(&claim->ownership))
            continue;
        uintptr_t id = claim->ownership.thread;
        if (count == capacity || !jvm_is_java_thread(id) || is_claimed_earlier(census, claim))
            return 0;
        holders[count++] = (struct jvm_thread){.id = id, .tid = java_thread_tid(id)};
        if (claim->ownership.total > total)
            total = claim->ownership.total;
    }
    return count == total && no_gc_since(pool->gc_count) ? count : 0;
}
