#include "jvmti/hotspot/monitor.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "jvmti/env/jni_util.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/hotspot/vm_structs.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/symbols/frame_name.h"

#define OWNABLE "java/util/concurrent/locks/AbstractOwnableSynchronizer"

static _Atomic bool readable; /* its store publishes lock_layout and heap */
static uintptr_t super_in_class;
static _Atomic uintptr_t ownable_class;
static jclass ownable;
static jfieldID blocker_field, owner_field;
static _Atomic bool met_stale;

static uintptr_t in_lock_stack(struct vm_needs *needs, const char *field)
{
    if (vm_constant("ObjectMonitor::ANONYMOUS_OWNER") == VM_ABSENT &&
        vm_field("JavaThread", "_lock_stack") == VM_ABSENT)
        return VM_ABSENT; /* before 21 */
    return vm_need_field(needs, "JavaThread", "_lock_stack") + vm_need_field(needs, "LockStack", field);
}

/* A monitor's owner is a thread's address up to 23, and from then on a number. */
static uintptr_t owner_id_in_thread(struct vm_needs *needs)
{
    if (vm_constant("ObjectMonitor::NO_OWNER") == VM_ABSENT)
        return vm_field("JavaThread", "_monitor_owner_id");
    return vm_need_field(needs, "JavaThread", "_monitor_owner_id");
}

/* The flag exists from 24 to 27. Before that, a header points to its monitor, which keeps the displaced
 * header. Later there is only the table. */
static bool monitors_are_in_table(void)
{
    enum vm_flag_state flag = vm_flag_state("UseObjectMonitorTable");
    if (flag == FLAG_ABSENT)
        return vm_field("ObjectMonitor", "_header") == VM_ABSENT;
    return flag == FLAG_ON;
}

bool locks_learn(JNIEnv *jni, struct error *err)
{
    const struct jni_field fields[] = {
        {&blocker_field, "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;"},
        {&owner_field, OWNABLE, "exclusiveOwnerThread", "Ljava/lang/Thread;"},
        {0}};
    if (!heap_need_fields(jni, fields, err))
        return false;
    if (!jni_cache_class(jni, &ownable, "java.util.concurrent.locks.AbstractOwnableSynchronizer"))
        return fail(err, "cannot load " OWNABLE);
    struct vm_needs needs = {.err = err};
    super_in_class = vm_need_field(&needs, "Klass", "_super");
    lock_layout = (struct lock_layout){
        .blocker = heap_offset_of(blocker_field),
        .exclusive_owner = heap_offset_of(owner_field),
        .object = vm_need_field(&needs, "ObjectMonitor", "_object"),
        .owner = vm_need_field(&needs, "ObjectMonitor", "_owner"),
        .stack_locker = vm_field("ObjectMonitor", "_stack_locker"),
        .in_table = monitors_are_in_table(),
        .hash = vm_field("ObjectMonitor", "_metadata"),
        .stack_size = vm_need_field(&needs, "JavaThread|Thread", "_stack_size"),
        .owner_id = owner_id_in_thread(&needs),
        .held_top = in_lock_stack(&needs, "_top"),
        .held = in_lock_stack(&needs, "_base[0]"),
    };
    if (lock_layout.in_table)
        lock_layout.hash_shift = vm_need_constant(&needs, "markWord::hash_shift");
    readable = !needs.missing && thread_list_learn(err);
    return readable;
}

bool jvm_can_read_locks(void)
{
    return readable;
}

static enum jvm_lookup_result result_for(uintptr_t object, const struct jvm_lock *lock)
{
    if (object == OOP_NEEDS_BARRIER)
        met_stale = true;
    if (object == OOP_NEEDS_BARRIER || !no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    return object ? JVM_FOUND : JVM_NONE;
}

static bool has_name(uintptr_t type, const char *wanted)
{
    char *name = names_read_symbol(safe_read_word(type + layout.pool.class_name));
    bool same = name && strcmp(name, wanted) == 0;
    free(name);
    return same;
}

static bool is_ownable(uintptr_t object)
{
    enum { MAX_ANCESTORS = 32 };
    uintptr_t type = heap_class_of(object);
    for (int i = 0; type && i < MAX_ANCESTORS; i++, type = safe_read_word(type + super_in_class)) {
        if (!ownable_class && has_name(type, OWNABLE))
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
                                   : virtual_pending_monitor(&thread->virtual);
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

struct held {
    uintptr_t monitor, owner;
};

static bool holds(uintptr_t id, const void *context)
{
    const struct held *held = context;
    return monitor_is_held_by(held->monitor, held->owner, id);
}

uintptr_t monitor_platform_owner(uintptr_t monitor)
{
    enum { GUESSES = 1024 };
    static _Atomic uintptr_t guesses[GUESSES];
    uintptr_t owner = safe_read_word(monitor + lock_layout.owner);
    if (!owner)
        return 0;
    _Atomic uintptr_t *guess = &guesses[hash_word(0, owner == ANONYMOUS_OWNER ? monitor : owner) % GUESSES];
    uintptr_t id = *guess;
    if (!id || !monitor_is_held_by(monitor, owner, id))
        *guess = id = thread_list_find(holds, &(struct held){monitor, owner});
    return id;
}

static enum jvm_lookup_result identify(uintptr_t id, struct jvm_thread *owner)
{
    *owner = (struct jvm_thread){.id = id, .tid = id ? java_thread_tid(id) : 0};
    return owner->tid > 0 ? JVM_FOUND : JVM_NONE;
}

static enum jvm_lookup_result owner_of_monitor(const struct jvm_lock *lock, struct jvm_thread *owner)
{
    if (identify(monitor_platform_owner(lock->address), owner) == JVM_FOUND)
        return virtual_following && virtual_mounted_on(owner->id, &owner->virtual) == JVM_GC_ACTIVE
                   ? JVM_GC_ACTIVE
                   : JVM_FOUND;
    if (!no_gc_since(lock->gc_count))
        return JVM_GC_ACTIVE;
    return virtual_following && safe_read_word(lock->address + lock_layout.owner)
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
    search = virtual_following ? virtual_identify(object, lock->gc_count, owner) : JVM_NONE;
    bool may_be_virtual = !virtual_following && jvm_virtual_in_use();
    return search == JVM_NONE && !may_be_virtual ? JVM_OWNER_DEAD : search;
}

/* An anonymous owner is known only by its reference to the object, and ZGC may have reused the place to which
 * that leads. It is still the same owner, since the next one would have a name. */
static bool is_out_of_sight(const struct jvm_lock *lock)
{
    return heap.bad_colours_at && lock->is_monitor &&
           safe_read_word(lock->address + lock_layout.owner) == ANONYMOUS_OWNER;
}

enum jvm_lookup_result jvm_lock_owner(const struct jvm_lock *lock, struct jvm_thread *owner)
{
    enum jvm_lookup_result search =
        lock->is_monitor ? owner_of_monitor(lock, owner) : owner_of_synchronizer(lock, owner);
    /* There is more of a virtual owner to be read. */
    if (heap.bad_colours_at && (search == JVM_GC_ACTIVE || (search == JVM_FOUND && owner->virtual.serial &&
                                                            !virtual_is_mended(owner)))) {
        met_stale = true;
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
    char *name = names_read_symbol(safe_read_word((mirrored ? mirrored : type) + layout.pool.class_name));
    char *spelled = name && *name && no_gc_since(lock->gc_count)
                        ? names_spell_class(name, mirrored ? "class" : NULL)
                        : NULL;
    free(name);
    return spelled;
}

void locks_mend(JNIEnv *jni, jthread thread)
{
    if (!readable || !heap.bad_colours_at)
        return;
    jobject blocker = (*jni)->GetObjectField(jni, thread, blocker_field);
    jthread owner = blocker && (*jni)->IsInstanceOf(jni, blocker, ownable)
                        ? (*jni)->GetObjectField(jni, blocker, owner_field)
                        : NULL;
    if (owner && virtual_following)
        virtual_mend(jni, owner);
    (*jni)->DeleteLocalRef(jni, owner);
    (*jni)->DeleteLocalRef(jni, blocker);
}

static void touch_lock_of(JNIEnv *jni, jthread thread, void *unused)
{
    (void)unused;
    locks_mend(jni, thread);
}

void locks_poll(JNIEnv *jni)
{
    struct error unused;
    if (atomic_exchange(&met_stale, false))
        jni_each_thread(jni, touch_lock_of, NULL, &unused);
}
