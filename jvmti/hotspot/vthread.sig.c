/* Who a virtual thread is, and what it holds. */
#include "jvmti/hotspot/vthread.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/monitor.h"
#include "jvmti/hotspot/vm_structs.h"

struct virtual_layout virtual_layout;
_Atomic bool virtual_following;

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

static int64_t serial_of(uintptr_t object)
{
    return object > OOP_NEEDS_BARRIER
               ? (int64_t)safe_read_word(object + heap_offset_of(virtual_layout.serial))
               : 0;
}

enum jvm_lookup_result virtual_identify(uintptr_t object, uint32_t collections, struct jvm_thread *thread)
{
    object = if_of_class(object, virtual_layout.thread_class);
    uintptr_t continuation = follow(object, virtual_layout.continuation);
    *thread = (struct jvm_thread){.virtual = {serial_of(object), object, collections}};
    if (continuation <= OOP_NEEDS_BARRIER ||
        !safe_read_u8(continuation + heap_offset_of(virtual_layout.mounted)))
        return result_for(continuation, collections);
    thread->carried = true;
    uintptr_t carrier = follow(object, virtual_layout.carrier);
    thread->id = carrier > OOP_NEEDS_BARRIER ? safe_read_word(carrier + heap.thread_in_object) : 0;
    thread->tid = thread->id ? java_thread_tid(thread->id) : 0;
    return result_for(carrier ? carrier : object, collections);
}

/* By the continuation, since 21 makes the carrier the current thread at times while one is mounted. */
enum jvm_lookup_result virtual_mounted_on(uintptr_t id, struct jvm_virtual *thread)
{
    uint32_t collections = gc_count();
    uintptr_t continuation =
        jvm_is_java_thread(id) ? follow(heap_thread_object(id), virtual_layout.running) : 0;
    continuation = if_of_class(continuation, virtual_layout.continuation_class);
    uintptr_t object = follow(follow(continuation, virtual_layout.target), virtual_layout.runner_thread);
    *thread = (struct jvm_virtual){serial_of(object), object, collections};
    return result_for(object, collections);
}

/* The stubs that thaw, and the wrappers of Continuation.enterSpecial and doYield. */
bool virtual_is_switching_at(uintptr_t pc)
{
    struct blob blob = blob_at(pc);
    struct method method;
    if (blob.kind == BLOB_STUB)
        return blob_name_has(&blob, "continuation");
    return blob.kind == BLOB_WRAPPER &&
           method_read(safe_read_word(blob.address + layout.nmethod.method), &method) &&
           method.holder == virtual_layout.continuation_base;
}

/* Just before and after a virtual thread runs, it counts as mounted and the frames are all the carrier's. */
static bool are_the_carriers(const struct jvm_stack *stack)
{
    return !stack->in_continuation && !stack->truncated && stack->frames[stack->count - 1].kind != FRAME_GAP;
}

/* On the way into a monitor, the frames may be both on the stack and in the heap. */
enum jvm_walk_result virtual_outcome(const struct jvm_thread *thread, enum jvm_walk_result outcome,
                                     const struct jvm_stack *stack)
{
    struct jvm_thread now;
    if (virtual_identify(thread->virtual.object, thread->virtual.gc_count, &now) != JVM_FOUND)
        return JVM_IN_GC;
    bool unmounts =
        stack->activity == JVM_RUNNABLE && safe_read_word(thread->id + layout.thread.pending_monitor);
    if (now.id != thread->id || unmounts || outcome == JVM_NO_FRAMES ||
        (outcome == JVM_STACK && are_the_carriers(stack)))
        return JVM_SWITCHING;
    return outcome;
}

/* From 24 on, a chunk begins with the objects that its thread has locked lightly. The entries are references
 * of the heap's kind once the collector has been there (stackChunkOop.cpp). */
static bool has_lightly_locked(uintptr_t chunk, uintptr_t monitor)
{
    enum { CAPACITY = 8 };
    uint8_t count = safe_read_u8(chunk + virtual_layout.lock_count_in_chunk);
    uintptr_t entries = heap_instance_bytes(heap_class_of(chunk));
    for (uintptr_t i = 0; i < count && i < CAPACITY; i++) {
        uintptr_t offset = entries + i * sizeof offset;
        uintptr_t word = safe_read_word(chunk + offset);
        if (monitor_is_of(monitor, word) ||
            monitor_is_of(monitor, heap.bad_colours_at ? heap_unmended(word) : heap_field(chunk, offset)))
            return true;
    }
    return false;
}

bool virtual_holds_monitor(uintptr_t object, uintptr_t monitor, uintptr_t owner)
{
    if (object <= OOP_NEEDS_BARRIER || lock_layout.owner_id == VM_ABSENT)
        return false;
    if (owner != ANONYMOUS_OWNER)
        return serial_of(object) == (int64_t)owner;
    uintptr_t chunk = follow(follow(object, virtual_layout.continuation), virtual_layout.tail);
    return chunk > OOP_NEEDS_BARRIER && has_lightly_locked(chunk, monitor);
}
