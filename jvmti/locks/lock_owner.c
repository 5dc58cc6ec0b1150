#include "jvmti/hotspot/monitor.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/zgc_heal.h"
#include "jvmti/locks/vthread_owner.h"
#include "jvmti/symbols/frame_name.h"

static _Atomic uintptr_t ownable_class;

static enum jvm_lookup_result result_for(uintptr_t object, const struct jvm_lock *lock)
{
    if (object == OOP_NEEDS_BARRIER)
        zgc_heal_request();
    if (object == OOP_NEEDS_BARRIER || !no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    return object ? JVM_FOUND : JVM_NONE;
}

static bool has_name(uintptr_t type, const char *wanted)
{
    char *name = symbol_text(safe_read_word(type + layout.pool.class_name));
    bool same = name && strcmp(name, wanted) == 0;
    free(name);
    return same;
}

static bool is_ownable(uintptr_t object)
{
    enum { MAX_ANCESTORS = 32 };
    uintptr_t type = heap_class_of(object);
    for (int i = 0; type && i < MAX_ANCESTORS;
         i++, type = safe_read_word(type + lock_layout.super_in_class)) {
        if (!ownable_class && has_name(type, OWNABLE_CLASS))
            ownable_class = type;
        if (type == ownable_class)
            return true;
    }
    return false;
}

enum jvm_lookup_result jvm_lock_awaited(const struct jvm_thread *thread, bool is_monitor,
                                        struct jvm_lock *lock)
{
    *lock = (struct jvm_lock){.gc_count = gc_count(), .is_monitor = is_monitor};
    if (is_monitor) {
        lock->address = thread->id ? safe_read_word(thread->id + layout.thread.pending_monitor)
                                   : monitor_awaited_by_vthread(&thread->virtual);
        return lock->address ? JVM_FOUND : JVM_NONE;
    }
    if (!no_gc_since(thread->virtual.serial ? thread->virtual.gc_count : lock->gc_count))
        return JVM_GC_ACTIVE;
    lock->address =
        heap_field(thread->virtual.serial ? thread->virtual.object : heap_thread_object(thread->id),
                   lock_layout.blocker);
    return result_for(lock->address > OOP_NEEDS_BARRIER && !is_ownable(lock->address) ? 0 : lock->address,
                      lock);
}

static enum jvm_lookup_result identify(uintptr_t id, struct jvm_thread *owner)
{
    *owner = (struct jvm_thread){.id = id, .tid = id ? java_thread_tid(id) : 0};
    return owner->tid > 0 ? JVM_FOUND : JVM_NONE;
}

static enum jvm_lookup_result owner_of_monitor(const struct jvm_lock *lock, struct jvm_thread *owner)
{
    if (identify(monitor_platform_owner(lock->address), owner) == JVM_FOUND)
        return vthreads_enabled && vthread_mounted_on(owner->id, &owner->virtual) == JVM_GC_ACTIVE
                   ? JVM_GC_ACTIVE
                   : JVM_FOUND;
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    return vthreads_enabled && safe_read_word(lock->address + lock_layout.owner)
               ? virtual_owner_of(lock->address, owner)
               : JVM_NONE;
}

static enum jvm_lookup_result owner_of_synchronizer(const struct jvm_lock *lock, struct jvm_thread *owner)
{
    uintptr_t object = heap_field(lock->address, lock_layout.exclusive_owner);
    uintptr_t id = object > OOP_NEEDS_BARRIER ? safe_read_word(object + heap.thread_in_object) : 0;
    enum jvm_lookup_result search = result_for(object, lock);
    if (search != JVM_FOUND)
        return search;
    if (id)
        return identify(id, owner);
    search = vthreads_enabled ? vthread_identify(object, lock->gc_count, owner) : JVM_NONE;
    bool may_be_virtual = !vthreads_enabled && jvm_virtual_in_use();
    return search == JVM_NONE && !may_be_virtual ? JVM_OWNER_DEAD : search;
}

/* An anonymous owner is known only by its reference to the object, and ZGC may have reused the place to which
 * that leads. It is still the same owner, since the next one would have a name. */
static bool is_out_of_sight(const struct jvm_lock *lock)
{
    return heap.zgc_bad_mask_at && lock->is_monitor &&
           safe_read_word(lock->address + lock_layout.owner) == ANONYMOUS_OWNER;
}

enum jvm_lookup_result jvm_lock_owner(const struct jvm_lock *lock, struct jvm_thread *owner)
{
    enum jvm_lookup_result search =
        lock->is_monitor ? owner_of_monitor(lock, owner) : owner_of_synchronizer(lock, owner);
    /* There is more of a virtual owner to be read. */
    if (heap.zgc_bad_mask_at && (search == JVM_GC_ACTIVE || (search == JVM_FOUND && owner->virtual.serial &&
                                                             !zgc_vthread_is_healed(owner)))) {
        zgc_heal_request();
        return JVM_GC_ACTIVE;
    }
    return search == JVM_NONE && is_out_of_sight(lock) ? JVM_GC_ACTIVE : search;
}

char *jvm_lock_type(const struct jvm_lock *lock)
{
    uintptr_t object = lock->is_monitor ? monitor_object(lock->address) : lock->address;
    if (result_for(object, lock) != JVM_FOUND)
        return NULL;
    uintptr_t type = heap_class_of(object);
    uintptr_t mirrored =
        has_name(type, "java/lang/Class") ? safe_read_word(object + heap.class_in_mirror) : 0;
    char *name = symbol_text(safe_read_word((mirrored ? mirrored : type) + layout.pool.class_name));
    char *spelled = name && *name && no_gc_since(lock->gc_count)
                        ? format_class_name(name, mirrored ? "class" : NULL)
                        : NULL;
    free(name);
    return spelled;
}

void jvm_virtual_seek_owner(const struct jvm_thread *thread)
{
    struct jvm_lock lock;
    if (lock_layout.owner_id != VM_ABSENT && jvm_lock_awaited(thread, true, &lock) == JVM_FOUND)
        virtual_seek_owner(current_jni(), lock.address);
}
