/* Walks the calling thread's own stack, in the handler of the sampling signal. */
#include <pthread.h>

#include "jvmti/arch/arch.h"
#include "jvmti/env/jvmti_env.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/unwind/java.h"
#include "jvmti/unwind/native.h"
#include "jvmti/unwind/top_frame.h"
#include "jvmti/unwind/vthread_switch.h"

static enum jvm_walk_result walk_from_context(uintptr_t id, uintptr_t virtual_thread, void *ucontext,
                                              struct jvm_stack *stack)
{
    struct unwind_regs top = arch_unwind_regs(ucontext);
    struct jvm_frame_anchor anchor = java_thread_anchor(id);
    stack->running = stack->native ? !arch_was_in_system_call(ucontext) : anchor_says_in_java(&anchor);
    struct walk walk = walk_from(top.sp, stack);
    walk.virtual_thread = virtual_thread;
    if (anchor_says_in_java(&anchor) || (stack->in_java && anchor_may_be_half_set(ucontext))) {
        walk.high = java_thread_stack_end(id);
        return walk_result_of(id, walk_interrupted(&walk, ucontext), stack);
    }
    if (!anchor.pc && blob_at(top.pc).kind != BLOB_NONE)
        anchor.pc = top.pc; /* we are in the stub that set the anchor, before or after its call */
    walk.java_sp = anchor.sp;
    if (stack->native)
        native_walk_top(&walk, top);
    return walk_result_of(id, walk_java_thread(id, &anchor, &walk), stack);
}

/* Whether the thread is mounting or unmounting a virtual thread. The stack and the heap may then each have a
 * part of the frames, or both have the same frames. */
static bool is_switching(uintptr_t id, void *ucontext)
{
    struct unwind_regs top = arch_unwind_regs(ucontext);
    struct walk walk = walk_from(top.sp, &(struct jvm_stack){0});
    if (!java_thread_in_java(id) || !native_walk(&walk, &top, false))
        return false;
    return vthread_is_switching_at(top.pc);
}

enum jvm_walk_result jvm_walk_in_handler(const struct jvm_thread *thread, void *ucontext,
                                         struct jvm_stack *stack)
{
    uintptr_t id = thread->id;
    stack_reset(stack);
    if (jvm_is_java_thread(id) && (uintptr_t)pthread_getspecific(jvm_env.current_thread_key) != id)
        return JVM_ENDED; /* or detached, since the signal was sent */
    stack->in_java = java_thread_in_java(id);
    struct jvm_thread now = {.id = id};
    enum jvm_lookup_result lookup = JVM_NONE;
    if (vthreads_enabled && !stack->carriers)
        lookup = vthread_mounted_on(id, &now.virtual);
    if (lookup == JVM_GC_ACTIVE && thread->virtual.serial)
        return JVM_IN_GC;
    if (lookup != JVM_GC_ACTIVE && now.virtual.serial != thread->virtual.serial) {
        stack->running = true;
        return JVM_SWITCHING;
    }
    if (!thread->virtual.serial)
        return walk_from_context(id, 0, ucontext, stack);
    if (is_switching(id, ucontext)) {
        stack->running = true;
        return JVM_SWITCHING;
    }
    return vthread_check_walk(&now, walk_from_context(id, now.virtual.object, ucontext, stack), stack);
}
