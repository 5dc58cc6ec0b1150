#include "jvmti/hotspot/vthread.h"

#include "jvmti/hotspot/java_thread.h"

struct vthread_layout vthread_layout;
_Atomic bool vthreads_enabled;

static enum jvm_lookup_result result_for(uintptr_t object, uint32_t gcs)
{
    if (object == OOP_NEEDS_BARRIER || !no_gc_since(gcs))
        return JVM_GC_ACTIVE;
    return object ? JVM_FOUND : JVM_NONE;
}

/* Gives 0 for an object of another class than type, and otherwise object. */
static uintptr_t if_of_class(uintptr_t object, uintptr_t type)
{
    return object <= OOP_NEEDS_BARRIER || heap_class_of(object) == type ? object : 0;
}

enum jvm_lookup_result vthread_identify(uintptr_t object, uint32_t gcs, struct jvm_thread *thread)
{
    object = if_of_class(object, vthread_layout.thread_class);
    uintptr_t continuation = heap_object_field(object, vthread_layout.continuation);
    *thread =
        (struct jvm_thread){.virtual = {.serial = vthread_serial(object), .object = object, .gc_count = gcs}};
    if (continuation <= OOP_NEEDS_BARRIER || !heap_byte_field(continuation, vthread_layout.mounted))
        return result_for(continuation, gcs);
    thread->carried = true;
    uintptr_t carrier = heap_object_field(object, vthread_layout.carrier);
    thread->id = carrier > OOP_NEEDS_BARRIER ? safe_read_word(carrier + heap.thread_in_object) : 0;
    thread->tid = thread->id ? java_thread_tid(thread->id) : 0;
    return result_for(carrier ? carrier : object, gcs);
}

/* We go by the carrier's continuation, not by its current thread, because JDK 21 at times makes the carrier
 * the current thread while a virtual thread is mounted. */
enum jvm_lookup_result vthread_mounted_on(uintptr_t id, struct jvm_virtual *thread)
{
    uint32_t gcs = gc_count();
    uintptr_t continuation = 0;
    if (jvm_is_java_thread(id))
        continuation = heap_object_field(heap_thread_object(id), vthread_layout.running);
    continuation = if_of_class(continuation, vthread_layout.continuation_class);
    uintptr_t target = heap_object_field(continuation, vthread_layout.target);
    uintptr_t object = heap_object_field(target, vthread_layout.runner_thread);
    *thread = (struct jvm_virtual){.serial = vthread_serial(object), .object = object, .gc_count = gcs};
    return result_for(object, gcs);
}
