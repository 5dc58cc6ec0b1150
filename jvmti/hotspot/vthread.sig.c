/* Who a virtual thread is, and what it holds. */
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/java_thread.h"

struct vthread_layout vthread_layout;
_Atomic bool vthreads_enabled;

static enum jvm_lookup_result result_for(uintptr_t object, uint32_t collections)
{
    return object == OOP_NEEDS_BARRIER || !no_gc_since(collections) ? JVM_GC_ACTIVE
           : object                                                 ? JVM_FOUND
                                                                    : JVM_NONE;
}

static uintptr_t if_of_class(uintptr_t object, uintptr_t type)
{
    return object <= OOP_NEEDS_BARRIER || heap_class_of(object) == type ? object : 0;
}

enum jvm_lookup_result vthread_identify(uintptr_t object, uint32_t collections, struct jvm_thread *thread)
{
    object = if_of_class(object, vthread_layout.thread_class);
    uintptr_t continuation = heap_object_field(object, vthread_layout.continuation);
    *thread = (struct jvm_thread){.virtual = {vthread_serial(object), object, collections}};
    if (continuation <= OOP_NEEDS_BARRIER ||
        !safe_read_u8(continuation + heap_offset_of(vthread_layout.mounted)))
        return result_for(continuation, collections);
    thread->carried = true;
    uintptr_t carrier = heap_object_field(object, vthread_layout.carrier);
    thread->id = carrier > OOP_NEEDS_BARRIER ? safe_read_word(carrier + heap.thread_in_object) : 0;
    thread->tid = thread->id ? java_thread_tid(thread->id) : 0;
    return result_for(carrier ? carrier : object, collections);
}

/* By the continuation, since 21 makes the carrier the current thread at times while one is mounted. */
enum jvm_lookup_result vthread_mounted_on(uintptr_t id, struct jvm_virtual *thread)
{
    uint32_t collections = gc_count();
    uintptr_t continuation =
        jvm_is_java_thread(id) ? heap_object_field(heap_thread_object(id), vthread_layout.running) : 0;
    continuation = if_of_class(continuation, vthread_layout.continuation_class);
    uintptr_t object = heap_object_field(heap_object_field(continuation, vthread_layout.target),
                                         vthread_layout.runner_thread);
    *thread = (struct jvm_virtual){vthread_serial(object), object, collections};
    return result_for(object, collections);
}
