/* Walks the stack of a thread that is blocked or in native code, without stopping or waking the thread. The
 * walk counts only if the stack words that it read, its fingerprint, are unchanged afterwards. */
#include "jvmti/arch/arch.h"
#include "jvmti/hotspot/java_thread.h"
#include "jvmti/hotspot/thread_state.h"
#include "jvmti/hotspot/vthread.h"
#include "jvmti/os/libraries.h"
#include "jvmti/os/proc_task.h"
#include "jvmti/unwind/java.h"
#include "jvmti/unwind/native.h"
#include "jvmti/unwind/stack_chunk.h"
#include "jvmti/unwind/vthread_switch.h"
#include "jvmti/vthread/poller.h"

bool jvm_can_walk_stacks(void)
{
    return layout.jdk != NULL;
}

void jvm_anchor_prefetch(uintptr_t id)
{
    uintptr_t first = id + layout.thread.anchor;
    uintptr_t last = first + sizeof(struct jvm_frame_anchor) - 1;
    __builtin_prefetch((const void *)first);
    if (last / CACHE_LINE_BYTES != first / CACHE_LINE_BYTES)
        __builtin_prefetch((const void *)last);
}

bool jvm_anchor_unchanged(uintptr_t id, const struct jvm_frame_anchor *anchor)
{
    struct jvm_frame_anchor now = java_thread_anchor(id);
    return now.sp == anchor->sp && now.pc == anchor->pc && now.fp == anchor->fp;
}

bool jvm_runs_java(uintptr_t id)
{
    struct jvm_frame_anchor now = java_thread_anchor(id);
    return anchor_says_in_java(&now);
}

void jvm_fingerprint_prefetch(const struct jvm_fingerprint *fingerprint)
{
    uintptr_t last_line = 0;
    for (uint32_t i = 0; i < fingerprint->count; i++) {
        uintptr_t address = words_from(fingerprint->origin, fingerprint->words[i]);
        if (address / CACHE_LINE_BYTES != last_line)
            __builtin_prefetch((const void *)address);
        last_line = address / CACHE_LINE_BYTES;
    }
}

bool jvm_fingerprint_unchanged(const struct jvm_thread *thread, const struct jvm_fingerprint *fingerprint)
{
    if (!jvm_anchor_unchanged(thread->id, &fingerprint->anchor))
        return false;
    if (fingerprint->cpu_ns)
        return proc_task_cpu_ns(thread->tid) == fingerprint->cpu_ns;
    return fingerprint_words_unchanged(fingerprint);
}

uint32_t jvm_code_epoch(void)
{
    if (!layout.jdk)
        return 0;
    /* The two counts only rise. The flag can fall, so it has a bit of its own, where it cannot cancel out a
     * rise. */
    return (safe_read_u32(layout.gc_count_at) + libraries_changes) << 1 | vthreads_enabled;
}

/* Adds the native frames, starting from the sp and pc that the kernel reports. */
static enum jvm_walk_result walk_native_top(struct jvm_thread *thread, struct walk *walk)
{
    if (!walk->fingerprint->cpu_ns)
        return JVM_ENDED;
    struct unwind_regs top;
    enum jvm_walk_result outcome = proc_task_blocked_at(thread->tid, &top);
    if (outcome == JVM_RUNNING && !proc_task_has_left_wait(thread)) {
        walk_add(walk, gap_frame(NATIVE_GAP));
        return JVM_STACK; /* the activity stays JVM_RUNNABLE */
    }
    if (outcome == JVM_STACK) {
        walk->stack->activity = activity_when_blocked(thread->id);
        struct walk native = walk_from(top.sp, walk->stack);
        native.java_sp = walk->fingerprint->anchor.sp;
        native_walk_top(&native, top);
    }
    return outcome;
}

static enum jvm_walk_result walk_once(struct jvm_thread *thread, struct walk walk)
{
    struct jvm_fingerprint *fingerprint = walk.fingerprint;
    stack_reset(walk.stack);
    *fingerprint = (struct jvm_fingerprint){.words = fingerprint->words,
                                            .cpu_ns = walk.stack->native ? proc_task_cpu_ns(thread->tid) : 0};
    fingerprint->anchor = java_thread_anchor(thread->id);
    if (anchor_says_in_java(&fingerprint->anchor))
        return JVM_RUNNING;
    if (walk.stack->native) {
        enum jvm_walk_result native_outcome = walk_native_top(thread, &walk);
        if (native_outcome != JVM_STACK)
            return native_outcome;
    }
    fingerprint->origin = fingerprint->anchor.sp ? java_thread_stack_end(thread->id) : 0;
    bool reached_root = walk_java_thread(thread->id, &fingerprint->anchor, &walk);
    enum jvm_walk_result outcome = walk_result_of(thread->id, reached_root, walk.stack);
    thread->leaf = walk.stack->count > 0 ? (uint16_t)hash_word(0, walk.stack->frames[0].code) : 0;
    if (!walk.stack->native)
        walk.stack->activity = jvm_activity(thread);
    else if (walk.stack->activity == JVM_IN_NATIVE)
        note_blocked_thread(thread);
    /* HotSpot puts no barrier between a thread's frames and its anchor, only around its changes of state. So
     * the state is read after the walk and before the check: see tests/litmus/enter_wait and leave_wait. */
    if (!STORES_ARRIVE_IN_ORDER && java_thread_in_java(thread->id))
        return JVM_RUNNING;
    if (!jvm_fingerprint_unchanged(thread, fingerprint) ||
        !jvm_anchor_unchanged(thread->id, &fingerprint->anchor))
        return JVM_MOVED;
    /* A stub sets the anchor a few instructions before the call that completes it. */
    if (outcome == JVM_UNWALKABLE && java_thread_in_java(thread->id))
        return JVM_RUNNING;
    return outcome;
}

/* Reuses the earlier walk's prefix if possible. If the stack turns out to have changed, walks once more
 * without the prefix. */
static enum jvm_walk_result walk_platform_thread(struct jvm_thread *thread,
                                                 const struct jvm_fingerprint *earlier, struct walk walk)
{
    enum { FIRST_PREFIX_DISTANCE = 8 };
    walk.prefix_distance = walk.stack->native ? 0 : FIRST_PREFIX_DISTANCE;
    if (earlier && earlier->prefix.sp) {
        walk.earlier = earlier;
        /* If the walk does not reach that prefix, the next prefix begins further from the leaf. */
        walk.prefix_distance = 2 * earlier->prefix.distance;
    }
    enum jvm_walk_result outcome = walk_once(thread, walk);
    if (outcome != JVM_MOVED || !walk.stack->on_prefix)
        return outcome;
    walk.earlier = NULL;
    outcome = walk_once(thread, walk);
    /* The first attempt found the thread outside Java code, so the thread has moved since. */
    return outcome == JVM_RUNNING ? JVM_MOVED : outcome;
}

static enum jvm_walk_result walk_virtual_frames(struct jvm_thread *thread, struct walk walk)
{
    if (!thread->id) {
        stack_reset(walk.stack);
        *walk.fingerprint = (struct jvm_fingerprint){.words = walk.fingerprint->words};
        return stack_chunks_walk_unmounted(&thread->virtual, &walk);
    }
    walk.virtual_thread = thread->virtual.object;
    enum jvm_walk_result outcome = walk_once(thread, walk);
    return outcome == JVM_RUNNING ? outcome : vthread_check_walk(thread, outcome, walk.stack);
}

static enum jvm_walk_result walk_virtual_thread(struct jvm_thread *thread, struct walk walk)
{
    struct frame_place places[MAX_PLACES] = {0};
    walk.places = places;
    walk.place_count = MAX_PLACES;
    enum jvm_walk_result outcome = walk_virtual_frames(thread, walk);
    if (outcome == JVM_STACK && walk.stack->activity == JVM_VM_BLOCKED)
        poller_find_descriptor(walk.stack, places);
    return outcome;
}

/* Whether a virtual thread is mounted on this thread. While a collection keeps us from reading the heap, the
 * previous answer stays. */
static bool is_carrying(struct jvm_thread *thread)
{
    struct jvm_virtual mounted;
    enum jvm_lookup_result lookup = vthreads_enabled ? vthread_mounted_on(thread->id, &mounted) : JVM_NONE;
    if (lookup != JVM_GC_ACTIVE)
        thread->carried = lookup == JVM_FOUND;
    return thread->carried;
}

enum jvm_walk_result jvm_walk_remote(struct jvm_thread *thread, const struct jvm_fingerprint *earlier,
                                     struct jvm_stack *stack, struct jvm_fingerprint *fingerprint)
{
    struct walk walk = {.stack = stack, .fingerprint = fingerprint};
    if (thread->virtual.serial)
        return walk_virtual_thread(thread, walk);
    if (stack->carriers)
        return walk_platform_thread(thread, earlier, walk);
    if (is_carrying(thread))
        return JVM_CARRYING;
    enum jvm_walk_result outcome = walk_platform_thread(thread, earlier, walk);
    if (outcome == JVM_RUNNING || !stack->in_continuation)
        return outcome;
    thread->carried = true;
    return is_carrying(thread) ? JVM_CARRYING : outcome;
}
