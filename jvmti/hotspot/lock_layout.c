#include "jvmti/hotspot/lock_layout.h"

#include "jvmti/hotspot/heap.h"
#include "jvmti/hotspot/heap_layout.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/objects.h"
#include "jvmti/hotspot/thread_list.h"
#include "jvmti/hotspot/vm_structs.h"

static _Atomic bool readable; /* its store pairs with jvm_can_read_locks: publishes lock_layout and heap */

static uintptr_t in_lock_stack(struct vm_needs *needs, const char *field)
{
    if (vm_constant("ObjectMonitor::ANONYMOUS_OWNER") == VM_ABSENT &&
        vm_field("JavaThread", "_lock_stack") == VM_ABSENT)
        return VM_ABSENT; /* before 21 */
    return vm_need_field(needs, "JavaThread", "_lock_stack") + vm_need_field(needs, "LockStack", field);
}

/* A monitor's owner field holds a thread's address up to JDK 23, and from then on the id in this field. */
static uintptr_t owner_id_in_thread(struct vm_needs *needs)
{
    if (vm_constant("ObjectMonitor::NO_OWNER") == VM_ABSENT)
        return vm_field("JavaThread", "_monitor_owner_id");
    return vm_need_field(needs, "JavaThread", "_monitor_owner_id");
}

/* The flag exists from JDK 24 to 27. Before that, an object's header points to its monitor, which keeps the
 * displaced header. Later there is only the table. */
static bool monitors_are_in_table(void)
{
    enum vm_flag_state flag = vm_flag_state("UseObjectMonitorTable");
    if (flag == FLAG_ABSENT)
        return vm_field("ObjectMonitor", "_header") == VM_ABSENT;
    return flag == FLAG_ON;
}

bool lock_layout_init(JNIEnv *jni, struct error *err)
{
    const struct jni_field fields[] = {
        {&lock_layout.blocker_field, "java/lang/Thread", "parkBlocker", "Ljava/lang/Object;"},
        {&lock_layout.owner_field, OWNABLE_CLASS, "exclusiveOwnerThread", "Ljava/lang/Thread;"},
        {0}};
    if (!heap_need_fields(jni, fields, err))
        return false;
    if (!jni_cache_class(jni, &lock_layout.ownable_mirror,
                         "java.util.concurrent.locks.AbstractOwnableSynchronizer"))
        return fail(err, "cannot load " OWNABLE_CLASS);
    struct vm_needs needs = {.err = err};
    lock_layout.super_in_class = vm_need_field(&needs, "Klass", "_super");
    lock_layout.blocker = heap_offset_of(lock_layout.blocker_field);
    lock_layout.exclusive_owner = heap_offset_of(lock_layout.owner_field);
    lock_layout.object = vm_need_field(&needs, "ObjectMonitor", "_object");
    lock_layout.owner = vm_need_field(&needs, "ObjectMonitor", "_owner");
    lock_layout.stack_locker = vm_field("ObjectMonitor", "_stack_locker");
    lock_layout.in_table = monitors_are_in_table();
    lock_layout.hash = vm_field("ObjectMonitor", "_metadata");
    lock_layout.stack_size = vm_need_field(&needs, "JavaThread|Thread", "_stack_size");
    lock_layout.waiting_monitor = vm_field("JavaThread|Thread", "_current_waiting_monitor");
    lock_layout.owner_id = owner_id_in_thread(&needs);
    lock_layout.lock_stack_top = in_lock_stack(&needs, "_top");
    lock_layout.lock_stack_base = in_lock_stack(&needs, "_base[0]");
    if (lock_layout.in_table)
        lock_layout.hash_shift = vm_need_constant(&needs, "markWord::hash_shift");
    if (needs.missing || !thread_list_init(err))
        return false;
    objects_init();
    readable = true;
    return true;
}

bool jvm_can_read_locks(void)
{
    return readable;
}
