#include "jvmti/hotspot/monitor.h"

#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/witness.h"

struct lock_layout lock_layout;

static bool is_in_stack_of(uintptr_t id, uintptr_t address)
{
    return java_thread_stack_end(id) - address <= safe_read_word(id + lock_layout.stack_size);
}

static uintptr_t header_of(uintptr_t object)
{
    return object > OOP_NEEDS_BARRIER ? safe_read_word(object) : 0;
}

static uintptr_t hash_in(uintptr_t header)
{
    return header >> lock_layout.hash_shift & INT32_MAX;
}

/* The hash of the monitor's object, or 0. If the monitor keeps no copy of the hash, we can read it only while
 * the reference to the object has a good colour. */
static uintptr_t hash_of_monitor(uintptr_t monitor)
{
    if (lock_layout.hash != VM_ABSENT)
        return safe_read_word(monitor + lock_layout.hash);
    return hash_in(header_of(heap_handle(monitor + lock_layout.object)));
}

/* A locked object's header holds its monitor's address. If monitors are kept in a table instead, as with
 * compact headers, it holds the object's hash (markWord.hpp, lightweightSynchronizer.cpp). */
bool monitor_is_of(uintptr_t monitor, uintptr_t object)
{
    enum { TAG_MASK = 3, HAS_MONITOR = 2 };
    uintptr_t header = header_of(object);
    if (!lock_layout.in_table)
        return header == (monitor | HAS_MONITOR);
    uintptr_t hash = hash_in(header);
    return (header & TAG_MASK) == HAS_MONITOR && hash != 0 && hash == hash_of_monitor(monitor);
}

uintptr_t monitor_object(uintptr_t monitor)
{
    uintptr_t object = heap_handle(monitor + lock_layout.object);
    if (object != OOP_NEEDS_BARRIER)
        return object;
    object = heap_handle_unhealed(monitor + lock_layout.object);
    return monitor_is_of(monitor, object) ? object : 0;
}

/* Whether the monitor's object is on a platform thread's LockStack. The stack's top is an offset in the
 * JavaThread (lockStack.hpp). A concurrent collector updates the entries late, so they may be old copies. */
static bool lock_stack_has(uintptr_t id, uintptr_t monitor)
{
    enum { CAPACITY = 8 };
    uintptr_t count =
        (safe_read_u32(id + lock_layout.lock_stack_top) - lock_layout.lock_stack_base) / sizeof(uintptr_t);
    for (uintptr_t i = 0; i < count && i < CAPACITY; i++)
        if (monitor_is_of(monitor, safe_read_word(id + lock_layout.lock_stack_base + i * sizeof id)))
            return true;
    return false;
}

/* Up to JDK 23, owner is the JavaThread or an address in its stack. Later it is the id of the Thread. */
bool monitor_is_held_by(uintptr_t monitor, uintptr_t owner, uintptr_t id)
{
    if (owner != ANONYMOUS_OWNER) {
        if (lock_layout.owner_id != VM_ABSENT)
            return safe_read_word(id + lock_layout.owner_id) == owner;
        return owner == id || is_in_stack_of(id, owner);
    }
    if (lock_layout.stack_locker != VM_ABSENT) {
        uintptr_t locker = safe_read_word(monitor + lock_layout.stack_locker);
        if (locker)
            return is_in_stack_of(id, locker);
    }
    return lock_layout.lock_stack_base != VM_ABSENT && lock_stack_has(id, monitor);
}

/* The same for an unmounted virtual thread. From JDK 24 on, a stack chunk begins with a copy of the
 * LockStack. Its entries are plain addresses at first, and are encoded like other references in the heap once
 * the collector has visited the chunk (stackChunkOop.cpp). */
static bool chunk_lock_stack_has(uintptr_t chunk, uintptr_t monitor)
{
    enum { CAPACITY = 8 };
    uint8_t count = safe_read_u8(chunk + vthread_layout.lock_count_in_chunk);
    uintptr_t entries = heap_instance_bytes(heap_class_of(chunk));
    for (uintptr_t i = 0; i < count && i < CAPACITY; i++) {
        uintptr_t offset = entries + i * sizeof offset;
        uintptr_t word = safe_read_word(chunk + offset);
        if (monitor_is_of(monitor, word) ||
            monitor_is_of(monitor, heap.zgc_bad_mask_at ? heap_unhealed(word) : heap_field(chunk, offset)))
            return true;
    }
    return false;
}

bool monitor_is_held_by_vthread(uintptr_t object, uintptr_t monitor, uintptr_t owner)
{
    if (object <= OOP_NEEDS_BARRIER || lock_layout.owner_id == VM_ABSENT)
        return false;
    if (owner != ANONYMOUS_OWNER)
        return vthread_serial(object) == (int64_t)owner;
    uintptr_t chunk = vthread_newest_chunk(object);
    return chunk > OOP_NEEDS_BARRIER && chunk_lock_stack_has(chunk, monitor);
}

static bool holds_monitor(uintptr_t monitor, const struct jvm_thread *thread)
{
    uintptr_t owner = safe_read_word(monitor + lock_layout.owner);
    if (!owner)
        return false;
    if (thread->id)
        return monitor_is_held_by(monitor, owner, thread->id);
    return monitor_is_held_by_vthread(thread->virtual.object, monitor, owner);
}

/* Up to JDK 15 a collection changes the word too, so this cannot tell after one, nor under a concurrent
 * collector. */
static bool has_other_object(const struct jvm_lock *lock)
{
    return lock->object_word && safe_read_word(lock->address + lock_layout.object) != lock->object_word &&
           no_gc_since(lock->gc_count) && !heap.forwards && !heap.zgc_bad_mask_at;
}

bool jvm_lock_is_held_by(const struct jvm_lock *lock, const struct jvm_thread *thread)
{
    if (lock->is_monitor)
        return holds_monitor(lock->address, thread) && !has_other_object(lock);
    if (lock->kind != JVM_LOCK_EXCLUSIVE)
        return lock->ownership.thread && lock->ownership.thread == owner_key(thread) &&
               witnesses_hold(&lock->ownership) && no_gc_since(lock->gc_count);
    uintptr_t owner = heap_field(lock->address, lock_layout.exclusive_owner);
    bool is_thread = thread->virtual.serial ? owner == thread->virtual.object
                                            : safe_read_word(owner + heap.thread_in_object) == thread->id;
    return owner > OOP_NEEDS_BARRIER && is_thread && no_gc_since(lock->gc_count);
}
