/* The parts of monitor.h that no signal handler needs. */
#include "jvmti/hotspot/monitor.h"

#include "base/hash.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"

struct owned_monitor {
    uintptr_t monitor;
    uintptr_t owner; /* the value of its owner field */
};

static bool is_owner(uintptr_t id, const void *context)
{
    const struct owned_monitor *owned = context;
    return monitor_is_held_by(owned->monitor, owned->owner, id);
}

uintptr_t monitor_platform_owner(uintptr_t monitor)
{
    enum { CACHE_SIZE = 1024 };
    static _Atomic uintptr_t last_owners[CACHE_SIZE]; /* only guesses, each checked before use */
    uintptr_t owner = safe_read_word(monitor + lock_layout.owner);
    if (!owner)
        return 0;
    uintptr_t key = owner == ANONYMOUS_OWNER ? monitor : owner;
    _Atomic uintptr_t *cached = &last_owners[hash_word(0, key) % CACHE_SIZE];
    uintptr_t id = *cached;
    if (id && monitor_is_held_by(monitor, owner, id))
        return id;
    id = thread_list_find(is_owner, &(struct owned_monitor){monitor, owner});
    *cached = id;
    return id;
}

/* The JVM injects a field into VirtualThread that points to an ObjectWaiter (objectMonitor.hpp). The offset
 * of the monitor in an ObjectWaiter is not exported. So we trust our offset only after it has once given a
 * monitor whose object leads back to that monitor. */
uintptr_t monitor_awaited_by_vthread(const struct jvm_virtual *thread)
{
    enum { MONITOR_IN_WAITER = 32 };
    static _Atomic bool confirmed;
    if (lock_layout.owner_id == VM_ABSENT)
        return 0;
    uintptr_t waiter = safe_read_word(thread->object + vthread_layout.waiter_in_thread);
    uintptr_t monitor = waiter ? safe_read_word(waiter + MONITOR_IN_WAITER) : 0;
    if (!monitor)
        return 0;
    if (!confirmed && monitor_is_of(monitor, monitor_object(monitor)))
        confirmed = true;
    return confirmed && no_gc_since(thread->gc_count) ? monitor : 0;
}
