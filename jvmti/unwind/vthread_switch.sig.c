#include "jvmti/unwind/vthread_switch.h"

#include "jvmti/hotspot/method.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/unwind/frames.h"

/* That code is the stubs that thaw frames, and the wrappers of Continuation.enterSpecial and doYield. */
bool vthread_is_switching_at(uintptr_t pc)
{
    struct blob blob = blob_at(pc);
    struct method method;
    if (blob.kind == BLOB_STUB)
        return blob_name_has(&blob, "continuation");
    return blob.kind == BLOB_WRAPPER &&
           method_read(safe_read_word(blob.address + layout.nmethod.method), &method) &&
           method.holder == vthread_layout.continuation_base;
}

/* Just before and after a virtual thread runs, it counts as mounted although all frames are the carrier's. */
static bool has_only_carrier_frames(const struct jvm_stack *stack)
{
    return !stack->in_continuation && !stack->truncated && stack->frames[stack->count - 1].kind != FRAME_GAP;
}

/* While a thread unmounts to wait for a monitor, its frames may be both on the stack and in the heap. */
enum jvm_walk_result vthread_check_walk(const struct jvm_thread *thread, enum jvm_walk_result outcome,
                                        const struct jvm_stack *stack)
{
    struct jvm_thread now;
    if (vthread_identify(thread->virtual.object, thread->virtual.gc_count, &now) != JVM_FOUND)
        return JVM_IN_GC;
    bool unmounts =
        stack->activity == JVM_RUNNABLE && safe_read_word(thread->id + layout.thread.pending_monitor);
    if (now.id != thread->id || unmounts || outcome == JVM_NO_FRAMES ||
        (outcome == JVM_STACK && has_only_carrier_frames(stack)))
        return JVM_SWITCHING;
    return outcome;
}
